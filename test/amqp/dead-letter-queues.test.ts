import type { GetMessage } from "amqplib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually } from "../support/broker.ts";
import { type AmqpBroker, amqpBroker, openTopic } from "./support.ts";

const HOUR_MS = 3_600_000;

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker();
});
afterAll(() => mq.stop());

async function open() {
  const client = await openTopic(mq, ["parked"]);
  const { topic, channel, send } = client;
  const forward = (from: string, to: string, options = {}) =>
    channel.assertQueue(from, { deadLetterExchange: "", deadLetterRoutingKey: to, ...options });
  const next = (queue: string) => eventually(() => channel.get(queue)) as Promise<GetMessage>;
  const reject = async (queue: string) => {
    await send(queue, "m");
    channel.reject(await next(queue), false);
  };
  const holds = (queue: string, count: number) =>
    eventually(async () => (await channel.checkQueue(queue)).messageCount === count);
  const list = async (query = "") => {
    await mq.advance(0, "ledger", "consumers");
    return await mq.get(`/dead-letter-queues?topic=${topic}${query}`);
  };
  return { ...client, forward, next, reject, holds, list };
}

test("dead letters are listed by the queue that they wait in, the one that they died in, and why", async () => {
  const { topic, send, forward, reject, holds, list } = await open();
  await forward("billing", "parked", { maxLength: 1 });
  await forward("mail", "parked", { messageTtl: 1 });
  await send("parked", "never died");
  await reject("billing");
  await send("billing", "pushed out", "stays");
  await send("mail", "expires");
  await holds("parked", 4);
  await send("parked", "never died");
  const sources = [
    { queue: "billing", dead: 2, reasons: { rejected: 1, overflow: 1 } },
    { queue: "mail", dead: 1, reasons: { expired: 1 } },
  ];
  const parked = { topic, queue: "parked", state: "pending", waiting: 5, counted: 5, consumers: 0, sources };
  for (const query of ["", "&group=parked", "&group=mail"])
    expect(await list(query)).toMatchObject({ queues: [parked], more: false });
});

test("those whose queue has been deleted are marked, until it is declared again", async () => {
  const { channel, forward, reject, holds, list } = await open();
  for (const queue of ["billing", "mail"]) await forward(queue, "parked");
  for (const queue of ["billing", "billing", "mail"]) await reject(queue);
  await holds("parked", 3);
  const stranded = async () => (await list()).queues[0].sources.map((one: any) => [one.queue, one.stranded]);
  await channel.deleteQueue("billing");
  expect(Object.fromEntries(await stranded())).toEqual({ billing: 2, mail: 0 });
  await forward("billing", "parked");
  expect(Object.fromEntries(await stranded())).toEqual({ billing: 0, mail: 0 });
});

test("a long queue is counted whole and sorted by its newest, and a short page says that there is more", async () => {
  const { channel, send, forward, reject, holds, list } = await open();
  await channel.assertQueue("other");
  await forward("mail", "other");
  await reject("mail");
  await forward("billing", "parked", { maxLength: 1 });
  await send("billing", ...Array(601).fill("m"));
  await holds("parked", 600);
  expect(await list("&limit=1")).toMatchObject({
    queues: [{ queue: "parked", waiting: 600, counted: 500, sources: [{ dead: 500 }] }],
    more: true,
  });
  expect(await list("&limit=1&group=mail")).toMatchObject({ queues: [{ queue: "other" }], more: false });
});

test("what waits for a retry, has come back from one, or was only delayed is no dead letter", async () => {
  const { send, forward, reject, holds, list } = await open();
  await forward("slow", "slow.retry");
  await forward("slow.retry", "slow", { messageTtl: HOUR_MS });
  await forward("quick", "quick.retry");
  await forward("quick.retry", "quick", { messageTtl: 1 });
  await forward("later", "quick", { messageTtl: 1 });
  await reject("slow");
  await reject("quick");
  await send("later", "m");
  await holds("slow.retry", 1);
  await holds("quick", 2);
  expect(await list()).toEqual({ queues: [], more: false });
});

test("a consumer of a dead-letter queue shows, and what it holds is not counted", async () => {
  const { channel, consume, forward, reject, holds, list } = await open();
  await forward("billing", "parked");
  for (let count = 0; count < 3; count++) await reject("billing");
  await holds("parked", 3);
  await channel.prefetch(1);
  await (await consume("parked")).received(1);
  expect((await list()).queues).toMatchObject([{ waiting: 2, consumers: 1 }]);
});

test("a dead letter that someone has looked at and given back is still listed, until it is redriven", async () => {
  const { topic, channel, forward, next, reject, holds, list } = await open();
  await forward("billing", "parked");
  await reject("billing");
  channel.reject(await next("parked"), true);
  await holds("parked", 1);
  const { queues } = await list();
  expect(queues).toMatchObject([{ waiting: 1, sources: [{ queue: "billing" }] }]);
  const filter = { topic, group: "parked", state: queues[0].state };
  await mq.post("/operations", { action: "redrive", filter, start: true });
  await holds("billing", 1);
  expect((await list()).queues).toEqual([]);
});

test("a queue with dead letters only in its middle comes before one with a consumer, and counts toward the limit", async () => {
  const { channel, send, consume, forward, reject, holds, list } = await open();
  await channel.assertQueue("attended");
  await forward("mail", "attended");
  await forward("billing", "parked");
  await send("parked", "never died");
  for (const queue of ["billing", "mail", "mail"]) await reject(queue);
  await holds("parked", 2);
  await holds("attended", 2);
  await send("parked", "never died");
  await channel.prefetch(1);
  await (await consume("attended")).received(1);
  expect(await list()).toMatchObject({ queues: [{ queue: "parked" }, { queue: "attended" }], more: false });
  expect(await list("&limit=1")).toMatchObject({ queues: [{ queue: "parked" }], more: true });
});
