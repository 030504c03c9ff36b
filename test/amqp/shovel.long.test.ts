import amqp from "amqplib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { TOKEN } from "../support/broker.ts";
import { startRabbitMq } from "./rabbitmq.ts";
import { type AmqpBroker, amqpBroker, bodiesOf, connect } from "./support.ts";

let mq: AmqpBroker;
let rabbitMq: Awaited<ReturnType<typeof startRabbitMq>>;
beforeAll(async () => {
  [mq, rabbitMq] = await Promise.all([amqpBroker(), startRabbitMq()]);
}, 180_000);
afterAll(() => Promise.all([mq?.stop(), rabbitMq?.stop()]));

test("RabbitMQ's shovel carries a queue's messages over, in order and with their properties", async () => {
  const old = await amqp.connect({ hostname: "127.0.0.1", port: rabbitMq.port });
  onTestFinished(() => old.close());
  const source = await old.createConfirmChannel();
  const { channel, consume } = await connect(mq, "/");
  for (const side of [source, channel]) await side.assertQueue("orders", { arguments: { "x-queue-type": "quorum" } });
  await source.bindQueue("orders", "amq.topic", "#");
  const bodies = Array.from({ length: 1500 }, (_, index) => String(index));
  const properties = { messageId: "order", userId: "guest", headers: { tenant: "a" } };
  for (const body of bodies) source.publish("amq.topic", "order.paid", Buffer.from(body), properties);
  await source.waitForConfirms();

  const from = { "src-uri": "amqp://", "src-queue": "orders" };
  const to = { "dest-uri": `amqp://guest:${TOKEN}@127.0.0.1:${mq.port}/%2F`, "dest-queue": "orders" };
  await rabbitMq.manage("PUT", "/parameters/shovel/%2F/move-orders", { value: { ...from, ...to } });

  const moved = await (await consume("orders", { noAck: true })).received(bodies.length);
  expect(bodiesOf(moved)).toEqual(bodies);
  expect(moved[0]).toMatchObject({ fields: { exchange: "", routingKey: "orders" }, properties });
});
