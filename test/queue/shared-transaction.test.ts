import { afterAll, beforeAll, expect, test } from "vitest";
import type { Actor } from "../../broker/access/actor.ts";
import { readReceipt } from "../../broker/engine/deliveries/receipt.ts";
import { idempotencyOf } from "../../broker/engine/messages/used-keys.ts";
import { type AmqpBroker, amqpBroker, openTopic } from "../amqp/support.ts";
import { eventually, topicPath, unique } from "../support/broker.ts";
import { only } from "./support.ts";

// Calls of the engine in one turn of the event loop share a transaction.
let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker({ manualUpkeep: true });
});
afterAll(() => mq.stop());

const actor: Actor = { name: "test", rights: ["publish", "consume"], topics: null, seesBodies: true };

test("a full queue's refusal counts as no unroutable message when its transaction runs again", async () => {
  const { topic, channel, send } = await openTopic(mq, []);
  await channel.assertQueue("q", { maxLength: 1, overflow: "reject-publish" } as object);
  await send("q", "first");
  const { engine } = mq.broker;
  const repeat = () => engine.publisher.publish(actor, topic, [{ data: "x" }], idempotencyOf("k", "x"));
  await repeat();
  const dropped: unknown[] = [];
  engine.onCommit((committed) => dropped.push(...committed.dropped));

  const drafts = engine.publisher.toDrafts([{ data: "second", exchange: "", routingKey: "q" }]);
  const [results] = await Promise.all([engine.publisher.publishEach(topic, drafts), repeat()]);
  expect(results).toMatchObject([{ placed: { id: 0, refused: true } }]);
  expect(dropped).toEqual([]);
});

test("a pause holds back the message that is published in the same transaction", async () => {
  const topic = unique();
  // A stream and a limit make the publish take more round trips than the ack.
  await mq.put(topicPath(topic), { stream: { partitions: 1 } });
  await mq.putGroup(topic, "g", { maxLength: 10, overflow: "reject" });
  await mq.publish(topic, { data: "first" });
  const [{ receipt }] = await mq.pull(topic, "g");
  const { engine } = mq.broker;
  const waiting = mq.pull(topic, "g", { waitMs: 10_000 });
  await eventually(() => engine.waiters.waiting().some((one) => one.topic.name === topic && !one.asking));

  await Promise.all([
    engine.puller.answer(actor, { topic, group: "g" }, [
      { ...readReceipt(receipt), outcome: "success", pauseMs: 60_000 },
    ]),
    engine.publisher.publish(actor, topic, [{ data: "second" }]),
  ]);
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1, pending: 1 }));
  await mq.advance(60_000, "watch");
  expect(await waiting).toMatchObject([{ data: "second" }]);
});
