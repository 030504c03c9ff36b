import { expect, onTestFinished, test, vi } from "vitest";
import { Session } from "../../db/session.ts";
import { sql } from "../../db/sql.ts";
import { bodies, sharedBroker, texts } from "../queue/support.ts";
import { unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";

const mq = sharedBroker();

const TO_QUEUE = { exchange: "", routingKey: "q" };

/** To a claim, a row that is locked is as unseen as one that is not committed. */
async function hide(topic: string, messageId: string | undefined) {
  const session = await otherSession(mq.databaseUrl);
  const [{ id }] = await mq.broker.db.query<any>(sql`SELECT id FROM topic_groups WHERE topic_name = ${topic}`);
  await session.query(`SELECT 1 FROM fresh WHERE group_id = ${id} AND message_id = ${messageId} FOR UPDATE`);
  return session.rollback;
}

test.each([
  ["single rows", 2, {}],
  ["a run", 8, {}],
  ["detours", 2, { ttlMs: 600_000 }],
])("a message that shows up while a claim reads is not overtaken by %s", async (_, count, fields) => {
  const topic = unique();
  await mq.put(`/topics/${topic}/queues/q`, {});
  const [first] = await mq.publish(topic, { data: "first", ...TO_QUEUE });
  mq.broker.clock.advance(1);
  await mq.publish(topic, ...texts(count, { ...TO_QUEUE, ...fields }));
  const show = await hide(topic, first);
  const { query } = Session.prototype;
  const spy = vi.spyOn(Session.prototype, "query").mockImplementation(function (this: Session, statement) {
    const rows = query.call(this, statement);
    return statement.text.includes("FROM fresh d") ? rows.finally(show) : rows;
  });
  onTestFinished(() => spy.mockRestore());
  expect(bodies(await mq.pull(topic, "q"))).toEqual(["first", ...bodies(texts(count))]);
});

test.each([1, 3, 100])("batches that mix TTLs keep their order when ids and times disagree, by %i", async (max) => {
  const topic = unique();
  await mq.put(`/topics/${topic}/queues/q`, {});
  const sent: string[] = [];
  // As with transactions that overlap, each batch gets an earlier time than the one before it, and higher ids.
  const start = mq.broker.clock.now();
  const now = vi.spyOn(mq.broker.clock, "now");
  for (const [index, batch] of ["a", "b", "c"].entries()) {
    now.mockReturnValue(start - index);
    const ttls = [600_000, undefined, undefined, 600_000, undefined, 600_000];
    const messages = ttls.map((ttlMs, n) => ({ data: `${batch}${n}`, ttlMs, ...TO_QUEUE }));
    await mq.publish(topic, ...messages);
    sent.push(...bodies(messages));
  }
  now.mockRestore();
  const received: string[] = [];
  for (const _ of sent) received.push(...bodies(await mq.pull(topic, "q", { max })));
  expect(received.toSorted((x, y) => x.charCodeAt(0) - y.charCodeAt(0))).toEqual(sent);
});

test("a message that shows up late, by another node, is not overtaken by the next", async () => {
  const [topic, other] = [unique(), await mq.addNode()];
  await expect.poll(() => mq.broker.presence.hasPeers).toBe(true);
  await mq.put(`/topics/${topic}/queues/q`, {});
  const publish = (data: string) => other.publish(topic, { data, ...TO_QUEUE });
  const pull = async () => bodies(await mq.pull(topic, "q", { max: 1 }));
  const [late] = await publish("late");
  await publish("of another publisher");
  const show = await hide(topic, late);
  expect(await pull()).toEqual(["of another publisher"]);
  await show();
  await publish("next");
  expect([await pull(), await pull()]).toEqual([["late"], ["next"]]);
});
