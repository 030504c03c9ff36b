import { afterAll, beforeAll, expect, test } from "vitest";
import { type AmqpBroker, amqpBroker, openTopic } from "./support.ts";

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

test("a priority queue with a dead-letter exchange and no consumer needs attention, unless it only delays", async () => {
  const { topic, channel } = await openTopic(mq, []);
  await channel.assertQueue("delay", { maxPriority: 10, deadLetterExchange: "", messageTtl: 3_600_000 });
  await channel.assertQueue("never-consumed", { maxPriority: 10, deadLetterExchange: "" });
  for (const queue of ["delay", "never-consumed"]) channel.sendToQueue(queue, Buffer.from("a"), { priority: 5 });
  await channel.waitForConfirms();
  mq.broker.clock.advance(600_000);
  const { attention } = await mq.get(`/overview?topic=${topic}`);
  expect(attention).toMatchObject([{ kind: "no_consumer", group: "never-consumed" }]);
});
