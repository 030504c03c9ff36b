import { expect, test } from "vitest";
import { sql } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";
import { unique } from "../support/broker.ts";
import { sized } from "../support/size.ts";

const RETRIES = sized(5000, 200);

const mq = sharedBroker();

test(`a message retried ${RETRIES} times stores only 100 attempts, and counts the rest`, {
  timeout: 300_000,
}, async () => {
  const topic = unique();
  await mq.putGroup(topic, "g", { maxRetries: RETRIES, retryDelayMs: 0, backoff: "fixed" });
  const [id] = await mq.publish(topic, { data: "x" });
  for (let attempt = 0; attempt <= RETRIES; attempt++) {
    await mq.ack(await mq.pull(topic, "g", { waitMs: 20_000 }), "retry", { error: "Error: again" });
  }
  const [delivery] = (await mq.get(`/messages/${id}`)).deliveries;
  expect(delivery).toMatchObject({ state: "dead", attempts: RETRIES + 1, omittedAttempts: RETRIES + 1 - 100 });
  const stored = await mq.broker.db.query(
    sql`SELECT 1 FROM history WHERE message_id = ${Number(id)} AND event = 'failed'`,
  );
  expect(stored).toHaveLength(100);
});
