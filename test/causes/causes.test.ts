import { describe, expect, test } from "vitest";
import { formerFingerprint } from "../../broker/causes/former-fingerprint.ts";
import { DAY_MS, MINUTE_MS } from "../../contract/limits.ts";
import { search } from "../../db/migrations/0010-search.ts";
import { sql, trusted } from "../../db/sql.ts";
import { attempts, listAll } from "../insight/support.ts";
import { sharedBroker } from "../queue/support.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { drain, publishMany } from "../support/traffic.ts";

const clock = new StoppedClock();
const mq = sharedBroker({ clock });
const iso = () => new Date(clock.now()).toISOString();
const causes = async (topic: string, more = "") => (await mq.get(`/errors?topic=${topic}${more}`)).errors;

describe("causes in a range", () => {
  test("have the range's own dead letters and times", async () => {
    const topic = await mq.topicWith({ maxRetries: 9, retryDelayMs: 3_600_000 });
    await attempts(mq, topic, 5, 5);
    clock.advance(5 * MINUTE_MS);
    const [from, firstSeenAt] = [clock.now() - MINUTE_MS, iso()];
    const [id] = await attempts(mq, topic, 2, 2);
    clock.advance(1234);
    await publishMany(mq, topic, 1);
    await drain(mq, topic, "g", "retry", { error: "TypeError: sku is undefined" });
    const [lastSeenAt, to] = [iso(), clock.now() + MINUTE_MS];
    clock.advance(5 * MINUTE_MS);
    await attempts(mq, topic, 4, 4);
    await mq.post(`/messages/${id}/archive`);
    expect(await causes(topic, `&from=${from}&to=${to}`)).toMatchObject([
      { failures: 3, dead: 10, inRange: { died: 2, firstSeenAt, lastSeenAt } },
    ]);
  });

  test("are sorted by failures on request, say how many there are, and can include expiry", async () => {
    const topic = await mq.topicWith({ maxRetries: 9, retryDelayMs: 3_600_000 });
    await attempts(mq, topic, 1, 1, { error: "deadly" });
    await publishMany(mq, topic, 3);
    await drain(mq, topic, "g", "retry", { error: "frequent" });
    await mq.publish(topic, { data: "x", ttlMs: 10 });
    await mq.advance(1000);
    const path = `/errors?topic=${topic}&lastMs=60000`;
    expect(await mq.get(`${path}&limit=1`)).toMatchObject({ total: 2, errors: [{ title: "deadly" }] });
    expect(await mq.get(`${path}&sort=failures&withDeaths=true`)).toMatchObject({
      total: 3,
      errors: [{ title: "frequent" }, { title: "deadly" }, { failures: 0, inRange: { died: 1 } }],
    });
  });
});

test("a cause that the consumer names has that title, whatever the errors say", async () => {
  const topic = await mq.topicWith();
  for (const error of ["no funds", "card stolen"]) {
    await publishMany(mq, topic, 1);
    await drain(mq, topic, "g", "dead", { error, cause: "Card declined" });
  }
  expect(await causes(topic)).toMatchObject([{ title: "Card declined", sample: "no funds", dead: 2 }]);
});

test("after the upgrade, old causes keep their fingerprints, ages and notes, also where the rules split one", async () => {
  const topic = await mq.topicWith();
  const frames = "\n\tat com.shop.Stock.run(Stock.java:1)".repeat(100);
  const long = `java.lang.Error: outer${frames}\nCaused by: java.lang.Error: root${frames}`;
  const firstSeenAt = iso();
  for (const error of ["Request failed: 401", long]) await attempts(mq, topic, 2, 2, { error });
  // As release 0.1 would have stored them.
  const { db } = mq.broker;
  for (const { fingerprint, title } of await causes(topic)) {
    const error = title.startsWith("Request") ? title : long;
    const sample = error === long ? `${long.slice(0, 1500)}\n…\n${long.slice(-500)}` : error;
    await db.run(sql`UPDATE error_samples SET title = NULL, sample = ${sample} WHERE fingerprint = ${fingerprint}`);
    for (const table of ["error_samples", "error_groups", "error_series", "detours", "history"])
      await db.run(
        sql`UPDATE ${trusted(table)} SET fingerprint = ${formerFingerprint(error)} WHERE fingerprint = ${fingerprint}`,
      );
  }
  const [merged, wrapped] = [formerFingerprint("Request failed: 503"), formerFingerprint(long)];
  await mq.put(`/topics/${topic}/errors/${merged}`, { note: "Known", status: "ignored" });
  for (const step of search.steps) if (typeof step === "string") await db.run(trusted(step));

  clock.advance(DAY_MS);
  const upgraded = await mq.addNode();
  for (const error of ["Request failed: 401", "Request failed: 503", long, "never seen"])
    await attempts(upgraded as any, topic, 1, 1, { error });
  const after = await causes(topic);
  const noted = { firstSeenAt, note: "Known", status: "ignored" };
  expect(after).toHaveLength(4);
  expect(after).toContainEqual(expect.objectContaining({ fingerprint: merged, dead: 3, ...noted }));
  expect(after).toContainEqual(expect.objectContaining({ fingerprint: wrapped, dead: 3, firstSeenAt }));
  expect(after).toContainEqual(expect.objectContaining({ title: "Request failed: 503", dead: 1, ...noted }));
  expect(after).toContainEqual(expect.objectContaining({ title: "never seen", firstSeenAt: iso(), status: "open" }));
  expect(await listAll(mq, { topic, error: merged })).toHaveLength(3);
});
