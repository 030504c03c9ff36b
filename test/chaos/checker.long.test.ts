import { expect, onTestFinished, test } from "vitest";
import { findViolations } from "../../chaos/checker.ts";
import type { Ledger } from "../../chaos/ledger.ts";
import { Traffic } from "../../chaos/traffic.ts";
import { sql } from "../../db/sql.ts";
import { eventually, testBroker } from "../support/broker.ts";

/** Two messages of one order key. The first fails once, and the second follows its success. */
function soundLedger(): Ledger {
  const delivery = (id: string, attempt: number, receivedAt: number) => ({
    ...{ group: "g", id, attempt, data: `body ${id}` },
    ...{ receivedAt, leaseExpiresAt: receivedAt + 5000 },
  });
  return {
    groups: ["g"],
    confirmed: ["1", "2"].map((id) => ({ id, data: `body ${id}`, orderKey: "k", sentAt: 1000, delayMs: 0 })),
    delivered: [delivery("1", 1, 1000), delivery("1", 2, 2000), delivery("2", 1, 3000)],
    acknowledged: [
      { group: "g", id: "1", attempt: 1, outcome: "retry", status: "ok", sentAt: 1500 },
      { group: "g", id: "1", attempt: 2, outcome: "success", status: "ok", sentAt: 2500 },
      { group: "g", id: "2", attempt: 1, outcome: "success", status: "ok", sentAt: 3500 },
    ],
  };
}

const kinds = (ledger: Ledger, counts = {}) =>
  findViolations(ledger, { g: { succeeded: 2, pending: 0, ...counts } }).map(({ kind }) => kind);

test("the checker passes a sound run", () => {
  expect(kinds(soundLedger())).toEqual([]);
});

test("a consumer that asked for a retry holds nothing, even if its repeated ack is called stale", () => {
  const ledger = soundLedger();
  ledger.acknowledged[0]!.status = "stale";
  expect(kinds(ledger)).toEqual([]);
});

test.each<[string, (ledger: Ledger) => unknown]>([
  ["lost", ({ delivered, acknowledged }) => [delivered.pop(), acknowledged.pop()]],
  ["lost", ({ acknowledged }) => Object.assign(acknowledged[2]!, { status: "stale" })],
  ["unconfirmed", ({ delivered }) => delivered.push({ ...delivered[0]!, id: "3" })],
  ["altered", ({ delivered }) => Object.assign(delivered[2]!, { data: "other" })],
  ["came back", ({ delivered }) => delivered.push({ ...delivered[2]!, attempt: 2, receivedAt: 9000 })],
  ["held twice", ({ delivered }) => delivered.push({ ...delivered[2]!, receivedAt: 3600 })],
  ["held twice", ({ delivered }) => Object.assign(delivered[1]!, { receivedAt: 1200 })],
  ["early", ({ confirmed }) => Object.assign(confirmed[1]!, { delayMs: 3000 })],
  ["out of order", ({ delivered }) => Object.assign(delivered[2]!, { receivedAt: 2200 })],
])('the checker reports the fault "%s"', (kind, spoil) => {
  const ledger = soundLedger();
  spoil(ledger);
  expect(kinds(ledger)).toEqual([kind]);
});

test("the checker reports counts that are off by one", () => {
  expect(kinds(soundLedger(), { succeeded: 3, pending: 1 })).toEqual(["wrong count", "wrong count"]);
});

test("the checker names a confirmed message that is deleted behind a real broker's back", async () => {
  const node = await testBroker();
  const traffic = new Traffic([node.url], 1);
  onTestFinished(() => traffic.abandon().then(node.stop));
  await traffic.startProducers();
  // Messages that shared a transaction share a row, so take one that has its own.
  const { id } = await eventually(async () => {
    const rows = await node.broker.db.query<{ id: number }>(sql`SELECT message_id AS id FROM fresh`);
    return traffic.ledger.confirmed.find((each) => !each.orderKey && rows.some(({ id }) => id === Number(each.id)));
  });
  await node.broker.db.run(sql`DELETE FROM fresh WHERE message_id = ${Number(id)}`);
  traffic.startConsumers();

  const lost = (await traffic.finish(2500)).filter(({ kind }) => kind === "lost").map(({ detail }) => detail);
  for (const group of traffic.ledger.groups) {
    expect(lost).toContain(`message ${id} was confirmed, delivered 0 times and never finished (group ${group})`);
  }
});
