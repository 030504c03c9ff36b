import { afterEach, expect, test, vi } from "vitest";
import { sql } from "../../db/sql.ts";
import { eventually } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { bodies, only, sharedBroker, texts } from "./support.ts";

const mq = sharedBroker({ manualUpkeep: true, clock: new StoppedClock() });
afterEach(() => vi.restoreAllMocks());

/** A group with one delivery whose retry has just come due. */
async function withDueRetry({ busy = true, settings = {}, fields = {} } = {}) {
  vi.spyOn(mq.broker.engine.waiters, "isBusy").mockReturnValue(busy);
  const topic = await mq.topicWith(settings);
  await mq.publish(topic, { data: "retry", ...fields });
  await mq.ack(await mq.pull(topic, "g"), "retry", { delayMs: 100 });
  await mq.advance(99);
  expect(await mq.pull(topic, "g")).toEqual([]);
  await mq.advance(1);
  return topic;
}

test("a group is busy once it hands out hundreds a second, and its neighbour is not", async () => {
  const topic = await mq.topicWith();
  await mq.putGroup(topic, "h");
  const [pulledFrom, neighbour] = await mq.broker.db.query(
    sql`SELECT id FROM topic_groups WHERE topic_name = ${topic} ORDER BY id`,
  );
  const { waiters } = mq.broker.engine;
  await eventually(async () => {
    await mq.publish(topic, ...texts(500));
    await mq.pull(topic, "g", { autoAck: true });
    return waiters.isBusy(pulledFrom.id);
  });
  expect(waiters.isBusy(neighbour.id)).toBe(false);
});

test("in a busy group, a due retry is pulled in its turn without being made pending", async () => {
  const topic = await withDueRetry();
  await mq.advance(1);
  await mq.publish(topic, { data: "later" });
  expect(await mq.counts(topic, "g")).toEqual(only({ retrying: 1, pending: 1 }));
  const pulled = await mq.pull(topic, "g");
  expect(bodies(pulled)).toEqual(["retry", "later"]);
  await mq.ack(pulled);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 2 }));
});

test("if no pull comes, it is pending 5 s after it was due", async () => {
  const topic = await withDueRetry();
  await mq.advance(4999);
  expect(await mq.counts(topic, "g")).toEqual(only({ retrying: 1 }));
  await mq.advance(1);
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1 }));
});

test("its TTL ends on time", async () => {
  const topic = await withDueRetry({ fields: { ttlMs: 300 } });
  await mq.advance(200);
  expect(await mq.counts(topic, "g")).toEqual(only({ dead: 1 }));
});

test.each([
  ["in a quiet group", { busy: false }],
  ["under a length limit", { settings: { maxLength: 10 } }],
  ["with a priority", { fields: { priority: 1 } }],
  ["with a fair key", { fields: { fairKey: "k" } }],
])("a retry %s is pending as soon as it is due", async (_, options) => {
  const topic = await withDueRetry(options);
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1 }));
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["retry"]);
});
