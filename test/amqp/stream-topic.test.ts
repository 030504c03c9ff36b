import type { GetMessage } from "amqplib";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/broker.ts";
import { amqpBroker, openTopic } from "./support.ts";

test("a dead letter that a redrive sends back to its queue gets no second offset", async () => {
  const mq = await amqpBroker();
  onTestFinished(() => mq.stop());
  const { topic, path, channel } = await openTopic(mq, ["parked"]);
  await mq.put(path, { stream: { partitions: 1 } });
  await channel.assertQueue("work", { deadLetterExchange: "amq.fanout" });
  await channel.bindQueue("work", "glassmq", "#");
  await channel.bindQueue("parked", "amq.fanout", "");
  const next = () => eventually(() => channel.get("work")) as Promise<GetMessage>;
  await mq.publish(topic, { data: "a" });
  channel.reject(await next(), false);
  const { id } = await eventually(
    async () => (await mq.get(`/deliveries?topic=${topic}&group=parked&state=pending`)).deliveries[0],
  );

  await mq.post(`/messages/${id}/redrive`, {});
  expect((await next()).content.toString()).toBe("a");
  expect((await mq.get(`${path}/partitions/0/messages`)).messages).toHaveLength(1);
});
