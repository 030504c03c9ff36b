import { afterAll, expect, test, vi } from "vitest";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { unavailable } from "../../db/errors.ts";
import { erase } from "../erasure/support.ts";
import { bodies } from "../queue/support.ts";
import { groupPath, testBroker, topicPath, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";

const mq = await testBroker({ manualUpkeep: true, clock: new StoppedClock() });
afterAll(mq.stop);

const TEMPORARY = { expiresAfterMs: 30_000 };

async function sweepAfter(ms: number) {
  await mq.advance(ms, "retention");
  await mq.advance(0, "retention");
}

const unheld = async (topic: string) =>
  (await mq.get(`/deliveries?unrouted=true&topic=${topic}`)).deliveries.map(({ id }: any) => id).reverse();
const exists = async (id?: string) => (await mq.request("GET", `/messages/${id}`)).status === 200;

/** Takes all that a temporary group has, and deletes it. */
async function finishWatch(topic: string) {
  const seen = await mq.pull(topic, "watch", { autoAck: true });
  await mq.delete(groupPath(topic, "watch"));
  await sweepAfter(1);
  return bodies(seen);
}

/** A topic with no lasting group: one message came before a watch from `earliest`, and one during it. */
async function watchedTopic() {
  const topic = unique();
  const [before] = await mq.publish(topic, { data: "before", key: topic });
  await mq.putGroup(topic, "watch", { ...TEMPORARY, from: "earliest" });
  const [during] = await mq.publish(topic, { data: "during", key: topic });
  return { topic, before, during };
}

test("the first lasting group gets what a temporary one has seen, and then holds it alone", async () => {
  const { topic, before, during } = await watchedTopic();
  expect(await finishWatch(topic)).toEqual(["before", "during"]);
  expect(await unheld(topic)).toEqual([before, during]);
  expect(await mq.get(`/messages/${during}`)).toMatchObject({ deliveries: [], awaitsFirstGroup: true });

  await mq.putGroup(topic, "g");
  expect(await unheld(topic)).toEqual([]);
  expect(await mq.get(`/messages/${during}`)).toMatchObject({ awaitsFirstGroup: false });
  await sweepAfter(400 * DAY_MS);
  expect(bodies(await mq.pull(topic, "g"))).toEqual(["before", "during"]);
  await mq.delete(`${groupPath(topic, "g")}?force=true`);
  await sweepAfter(1);
  expect([await exists(before), await exists(during)]).toEqual([false, false]);
});

test("what only temporary groups got goes after deleteAfterMs, and what reached none goes on waiting", async () => {
  const { topic, before, during } = await watchedTopic();
  await finishWatch(topic);
  await mq.putGroup(topic, "watch", { ...TEMPORARY, from: "earliest" });
  expect(await finishWatch(topic)).toEqual(["before", "during"]);
  await sweepAfter(30 * DAY_MS - 3);
  expect(await unheld(topic)).toEqual([before, during]);
  await sweepAfter(1);
  expect([await unheld(topic), await exists(during)]).toEqual([[before], false]);
});

test("a waiting message outlasts the archive of a temporary group that runs for months", async () => {
  const { topic, before, during } = await watchedTopic();
  await mq.pull(topic, "watch", { autoAck: true });
  await sweepAfter(3 * DAY_MS);
  await sweepAfter(30 * DAY_MS);
  expect(await mq.get(`/messages/${before}`)).toMatchObject({ deliveries: [] });
  expect([await unheld(topic), await exists(during)]).toEqual([[before], false]);
});

test("watching does not shorten the life of a message that matched no group, nor keep one that was sent to the watcher", async () => {
  const topic = unique();
  await mq.putGroup(topic, "g", { filter: { routingKeys: ["wanted"] } });
  const [unmatched] = await mq.publish(topic, { data: "unmatched" });
  await mq.putGroup(topic, "watch", { ...TEMPORARY, from: "earliest" });
  const [named] = await mq.publish(topic, { data: "named", onlyGroups: ["watch"] });
  expect(await finishWatch(topic)).toEqual(["unmatched", "named"]);
  expect([await unheld(topic), await exists(named)]).toEqual([[unmatched], false]);
  await sweepAfter(30 * DAY_MS);
  expect(await exists(unmatched)).toBe(false);
});

test.each([true, false])("an erasure takes such messages, with the watch ended: %s", async (hasEnded) => {
  const { topic, before, during } = await watchedTopic();
  if (hasEnded) await finishWatch(topic);
  await erase(mq, { topic, key: topic });
  expect([await exists(before), await exists(during), await unheld(topic)]).toEqual([false, false, []]);
});

test("an expiring group waits anew after a restart and after an outage, but for an hour at most", async () => {
  const topic = unique();
  await mq.putGroup(topic, "brief", TEMPORARY);
  await mq.putGroup(topic, "long", { expiresAfterMs: DAY_MS });
  mq.broker.clock.advance(2 * DAY_MS);
  const { upkeep, db } = (await mq.addNode({ manualUpkeep: true })).broker;
  const groupsAfter = async (ms: number) => {
    mq.broker.clock.advance(ms);
    await upkeep.run("consumers");
    return (await mq.get(topicPath(topic))).groups.map(({ name }: any) => name);
  };
  expect(await groupsAfter(29_999)).toEqual(["brief", "long"]);
  const away = vi.spyOn(db, "query").mockRejectedValue(unavailable("cut"));
  await upkeep.run("consumers").catch(() => {});
  away.mockRestore();
  expect(await groupsAfter(29_999)).toEqual(["brief", "long"]);
  expect(await groupsAfter(1)).toEqual(["long"]);
  expect(await groupsAfter(HOUR_MS - 30_001)).toEqual(["long"]);
  expect(await groupsAfter(1)).toEqual([]);
});

test("a watch that is made lasting holds what it caught up on, and no more", async () => {
  const topic = unique();
  const [other] = await mq.publish(topic, { data: "other", routingKey: "b" });
  const waiting = Array.from({ length: 600 }, () => ({ data: "mine", routingKey: "a" }));
  for (const _ of [1, 2]) await mq.publish(topic, ...waiting);
  await mq.putGroup(topic, "watch", { ...TEMPORARY, from: "earliest", filter: { routingKeys: ["a"] } });
  await mq.advance(0, "backfill");
  await mq.pull(topic, "watch", { max: 10, autoAck: true });
  await mq.pull(topic, "watch", { max: 10 });
  expect((await unheld(topic)).length).toBeGreaterThan(1);
  await mq.putGroup(topic, "watch", { expiresAfterMs: null });
  expect(await unheld(topic)).toEqual([other]);
});
