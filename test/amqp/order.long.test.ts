import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { amqpBroker, bodiesOf, connect, openTopic } from "./support.ts";

const mq = await amqpBroker();
afterAll(mq.stop);

test("each publisher's order holds in two queues that are consumed on another node", async () => {
  const other = await mq.addNode();
  await mq.broker.upkeep.run("heartbeat");
  const client = await openTopic(mq, ["a", "b"]);
  const consumers = { a: await client.consume("a", { noAck: true }), b: await client.consume("b", { noAck: true }) };
  const sent = { a: [] as string[], b: [] as string[] };
  const batch = fc.array(fc.constantFrom("a", "a", "b"), { minLength: 25, maxLength: 85 });
  const publishers = [1, 2, 3, 4];
  await Promise.all(
    publishers.map(async (seed) => {
      const { channel } = await connect(other, client.topic);
      for (const [queues, pauseMs] of fc.sample(fc.tuple(batch, fc.nat(30)), { seed, numRuns: 300 })) {
        for (const queue of queues) {
          const body = `${seed}:${sent[queue].length}`;
          sent[queue].push(body);
          channel.sendToQueue(queue, Buffer.from(body));
        }
        await channel.waitForConfirms();
        await sleep(pauseMs);
      }
    }),
  );
  for (const queue of ["a", "b"] as const) {
    const received = bodiesOf(await consumers[queue].received(sent[queue].length));
    for (const publisher of publishers) {
      const own = (body: string) => body.startsWith(`${publisher}:`);
      expect(received.filter(own)).toEqual(sent[queue].filter(own));
    }
  }
}, 120_000);
