import { afterAll, expect, test, vi } from "vitest";
import { Session } from "../../db/session.ts";
import { eventually } from "../support/broker.ts";
import { bodies, sharedBroker, texts } from "./support.ts";

// With no upkeep nothing polls, so only a claim's own read can find an older delivery.
const mq = sharedBroker({ manualUpkeep: true });
const query = vi.spyOn(Session.prototype, "query");
afterAll(() => void vi.restoreAllMocks());

/** Lets a pull wait, acts, publishes, and returns what the pull gets. */
async function publishToWaitingPull(topic: string, act: () => unknown = () => {}) {
  const waiting = mq.pull(topic, "g", { waitMs: 10_000, max: 1 });
  await eventually(() => mq.broker.engine.waiters.waiting().some((one) => one.topic.name === topic && !one.asking));
  await act();
  query.mockClear();
  await mq.publish(topic, { data: "new" });
  return bodies(await waiting);
}

test("a group that is known to be empty is handed a message without a read", async () => {
  const topic = await mq.topicWith();
  const hasRead = () => query.mock.calls.some(([{ text }]) => text.includes("FROM fresh d"));
  expect([await publishToWaitingPull(topic), hasRead()]).toEqual([["new"], true]);
  await eventually(async () => (await publishToWaitingPull(topic))[0] === "new" && !hasRead());
});

test("a new message does not overtake those that a rate has held back", async () => {
  const topic = await mq.topicWith({ ratePerSecond: 1 });
  await mq.publish(topic, ...texts(2));
  await mq.pull(topic, "g");
  expect(await publishToWaitingPull(topic, () => mq.broker.clock.advance(1000))).toEqual(["1"]);
});

test("nor one that another node has stored", async () => {
  const other = await mq.addNode();
  await mq.broker.upkeep.run("heartbeat");
  const topic = await mq.topicWith();
  await publishToWaitingPull(topic);
  expect(await publishToWaitingPull(topic, () => other.publish(topic, { data: "old" }))).toEqual(["old"]);
});
