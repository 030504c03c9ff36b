import { expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { eventually, groupPath } from "../support/broker.ts";
import { bodies, only, sharedBroker, texts, waitingOn } from "./support.ts";

const mq = sharedBroker();

const successes = (held: any[]) => held.map(({ receipt }) => ({ receipt, outcome: "success" }));
const pull = (topic: string, request: object) => mq.post(`${groupPath(topic, "g")}/pull`, request);

async function holding(count: number, messages: object[]) {
  const topic = await mq.topicWith();
  await mq.publish(topic, ...messages);
  return { topic, held: await mq.pull(topic, "g", { max: count }) };
}

test.each([0, 5000])("with a wait of %i ms, each ack gets its status beside the next deliveries", async (waitMs) => {
  const { topic, held } = await holding(2, texts(3));
  const acks = [
    ...successes([held[0], { receipt: "00000000000000-1" }, { receipt: "nonsense" }]),
    { receipt: held[1].receipt, outcome: "dead", error: "No such order", result: { price: 1 } },
  ];
  const { deliveries, results } = await pull(topic, { max: 10, waitMs, acks });
  expect(bodies(deliveries)).toEqual(["2"]);
  expect(results.map(({ status }: any) => status)).toEqual(["ok", "stale", "invalid", "ok"]);
  expect(results[2].detail).toContain('"acks[2].receipt" is not a receipt');
  expect(await mq.counts(topic, "g")).toEqual(only({ succeeded: 1, dead: 1, processing: 1 }));
  expect((await mq.get(`/messages/${held[1].id}`)).deliveries[0].result).toEqual({ price: 1 });
});

test.each([0, 5000])("with a wait of %i ms, it gets the delivery that its own ack unblocks", async (waitMs) => {
  const { topic, held } = await holding(10, texts(2, { orderKey: "k" }));
  expect(bodies((await pull(topic, { waitMs, acks: successes(held) })).deliveries)).toEqual(["1"]);
});

test("the acks take effect while the pull still waits", async () => {
  const { topic, held } = await holding(1, texts(1));
  const waiting = pull(topic, { waitMs: 20_000, acks: successes(held) });
  await eventually(async () => (await mq.counts(topic, "g")).succeeded === 1 && waitingOn(mq.broker, topic) === 1);
  await mq.publish(topic, { data: "next" });
  expect(await waiting).toMatchObject({ deliveries: [{ data: "next" }], results: [{ status: "ok" }] });
});

test("only a pull that has `acks` has `results`", async () => {
  const topic = await mq.topicWith();
  expect(await pull(topic, { acks: null })).toEqual({ deliveries: [] });
  expect(await pull(topic, { acks: [] })).toEqual({ deliveries: [], results: [] });
});

test("if no ack is valid, nothing is pulled", async () => {
  const { topic } = await holding(1, texts(2));
  await expect(pull(topic, { acks: [{ outcome: "success" }] })).rejects.toThrow("acks[0].receipt");
  expect(await mq.counts(topic, "g")).toEqual(only({ pending: 1, processing: 1 }));
});

test("acks for a deleted group do not create it again", async () => {
  const { topic, held } = await holding(1, texts(1));
  await mq.delete(`${groupPath(topic, "g")}?force=true`);
  await expect(pull(topic, { waitMs: 5000, acks: successes(held) })).rejects.toThrow("group_not_found");
  await expect(mq.get(groupPath(topic, "g"))).rejects.toThrow("group_not_found");
});

test("if the acks fail, what the pull was granted goes back at no cost", async () => {
  const { topic, held } = await holding(1, texts(2));
  await mq.broker.db.run(sql`ALTER TABLE outputs ADD CONSTRAINT refuses CHECK (json <> '"refused"')`);
  const acks = [{ ...successes(held)[0], result: "refused" }];
  await expect(pull(topic, { waitMs: 5000, acks })).rejects.toThrow("internal");
  expect(await mq.pull(topic, "g", { waitMs: 5000 })).toMatchObject([{ data: "1", attempt: 1 }]);
});
