import { expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";
import { unique } from "../support/broker.ts";
import { otherSession } from "../support/other-session.ts";

const mq = sharedBroker();

test("a message that shows up late, by another node, is not overtaken by the next", async () => {
  const [topic, other] = [unique(), await mq.addNode()];
  await expect.poll(() => mq.broker.presence.hasPeers).toBe(true);
  await mq.put(`/topics/${topic}/queues/q`, {});
  const publish = (data: string) => other.publish(topic, { data, exchange: "", routingKey: "q" });
  const pull = async () => (await mq.pull(topic, "q", { max: 1 })).map(({ data }) => data);
  const [late] = await publish("late");
  await publish("of another publisher");
  // To a claim, a row that is locked is as unseen as one that is not committed.
  const session = await otherSession(mq.databaseUrl);
  const [{ id }] = await mq.broker.db.query<any>(sql`SELECT id FROM topic_groups WHERE topic_name = ${topic}`);
  await session.query(`SELECT 1 FROM fresh WHERE group_id = ${id} AND message_id = ${late} FOR UPDATE`);
  expect(await pull()).toEqual(["of another publisher"]);
  await session.rollback();
  await publish("next");
  expect([await pull(), await pull()]).toEqual([["late"], ["next"]]);
});
