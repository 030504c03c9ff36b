import type { ConsumeMessage } from "amqplib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DAY_MS } from "../../contract/limits.ts";
import { eventually, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { type AmqpBroker, amqpBroker, connect } from "./support.ts";

const BATCH = 40;

let mq: AmqpBroker;
beforeAll(async () => {
  mq = await amqpBroker({ clock: new StoppedClock(), manualUpkeep: true });
  for (const kind of ["dead_letters", "release_regressed"]) await mq.post("/alerts/rules", { kind });
});
afterAll(() => mq.stop());

/** Two services share a virtual host. What `billing` rejects goes to `parked`. */
async function shop() {
  const topic = unique();
  const { channel } = await connect(mq, topic);
  await channel.assertQueue("parked");
  await channel.assertQueue("billing", { deadLetterExchange: "", deadLetterRoutingKey: "parked" });
  await channel.assertQueue("mail");
  const pass = () =>
    mq.advance(5000, "amqp-leases", "amqp-figures", "consumers", "ledger", "charts", "episodes", "alert-rules");

  async function start(queue: string, version: string) {
    const clientProperties = { connection_name: queue, app_version: version };
    const client = await connect(mq, topic, undefined, { clientProperties });
    const { messages } = await client.consume(queue);
    const take = async (): Promise<ConsumeMessage[]> => {
      await client.send(queue, ...Array(BATCH).fill("m"));
      await eventually(() => messages.length >= BATCH);
      return messages.splice(0);
    };
    const work = async (rejected = 0) => {
      for (const [index, message] of (await take()).entries()) {
        if (index < rejected) client.channel.reject(message, false);
        else client.channel.ack(message);
      }
      await client.channel.checkQueue(queue);
    };
    return { ...client, take, work };
  }
  const mark = async (group: string) =>
    (await mq.post("/releases", { name: `${group} 2.0`, topics: [topic], groups: [group] })).id;
  return { topic, pass, start, mark };
}

test("rejects regress the release of their queue alone, have a cause, and raise an alert", async () => {
  const { topic, pass, start, mark } = await shop();
  const [old, mail] = [await start("billing", "1.0"), await start("mail", "1.0")];
  for (let step = 0; step < 3; step++) await Promise.all([old.work(), mail.work()]).then(pass);
  const [ofBilling, ofMail] = [await mark("billing"), await mark("mail")];
  await old.connection.close();
  const billing = await start("billing", "2.0");
  for (let step = 0; step < 3; step++) await Promise.all([billing.work(BATCH / 2), mail.work()]).then(pass);

  const title = 'Rejected by a consumer of the queue "billing"';
  expect(await mq.get(`/releases/${ofBilling}`)).toMatchObject({
    verdict: "regressed",
    groups: [{ group: "billing", newErrors: [{ title }] }],
  });
  expect(await mq.get(`/releases/${ofMail}`)).toMatchObject({ verdict: "healthy", groups: [{ group: "mail" }] });
  expect((await mq.get(`/episodes?topic=${topic}`)).episodes).toMatchObject([{ group: "billing", version: "2.0" }]);
  const { incidents } = await mq.get("/alerts/incidents");
  expect(incidents.filter((incident: any) => incident.topic === topic)).toMatchObject([
    { kind: "release_regressed", group: "billing", cause: title },
    { kind: "dead_letters", group: "billing", cause: title, forwarded: true },
  ]);
});

test("a consumer that is killed once with a full prefetch does not regress its release", async () => {
  const { pass, start, mark } = await shop();
  const old = await start("billing", "1.0");
  for (let step = 0; step < 3; step++) await old.work().then(pass);
  const id = await mark("billing");
  await old.take();
  old.cut();
  const next = await start("billing", "2.0");
  for (let step = 0; step < 8; step++) await next.work().then(pass);
  expect(await mq.get(`/releases/${id}`)).toMatchObject({ verdict: "healthy", groups: [{ after: { failed: BATCH } }] });
});

test("one dead letter that lies in a queue without a consumer does not hold up a release of the whole topic", async () => {
  const { topic, pass, start } = await shop();
  const billing = await start("billing", "1.0");
  for (let step = 0; step < 3; step++) await billing.work().then(pass);
  const { id } = await mq.post("/releases", { name: "all", topics: [topic] });
  await billing.work(1);
  for (let step = 0; step < 20; step++) await billing.work().then(pass);
  expect((await mq.get(`/releases/${id}`)).verdict).toBe("healthy");
});

test("work that lies in a queue without a consumer does hold it up", async () => {
  const { topic, pass, start } = await shop();
  const billing = await start("billing", "1.0");
  for (let step = 0; step < 3; step++) await billing.work().then(pass);
  const { id } = await mq.post("/releases", { name: "all", topics: [topic] });
  await billing.send("mail", "m");
  for (let step = 0; step < 8; step++) await billing.work().then(pass);
  expect((await mq.get(`/releases/${id}`)).verdict).toBe("unknown");
});

test("a queue with a TTL and a dead-letter exchange still needs attention a day after its consumer left", async () => {
  const topic = unique();
  const [client, worker] = [await connect(mq, topic), await connect(mq, topic)];
  for (const queue of ["work", "delay"])
    await client.channel.assertQueue(queue, { messageTtl: 7 * DAY_MS, deadLetterExchange: "" });
  await worker.consume("work");
  await worker.connection.close();
  for (const queue of ["work", "delay"]) await client.send(queue, "waiting");
  await mq.advance(0, "consumers");
  await mq.advance(2 * DAY_MS, "amqp-connections", "prune-charts");
  expect((await mq.get(`/overview?topic=${topic}`)).attention).toMatchObject([{ kind: "no_consumer", group: "work" }]);
});

test("the cause of forwarded dead letters says that they are archived, and has an example among them", async () => {
  const { topic, pass, start } = await shop();
  await (await start("billing", "1.0")).work(BATCH);
  await pass();
  const [{ error }] = (await mq.get(`/overview?topic=${topic}`)).attention;
  expect(error.forwarded).toBe(true);
  expect((await mq.get(`/messages/${error.messageId}`)).deliveries).toMatchObject([{ state: "dead", archived: true }]);
});
