import { expect, test } from "vitest";
import { shrinkActivity } from "../../broker/insight/shrink-activity.ts";
import { sql } from "../../db/sql.ts";
import { groupPath } from "../support/broker.ts";
import { drain, publishMany } from "../support/traffic.ts";
import { watchedBroker } from "./support.ts";

const { mq, play, mark, release } = watchedBroker();

test("while charts cannot be written, traffic and counts go on, no verdict is invented, and little piles up", async () => {
  const { db, upkeep } = mq.broker;
  const topic = await mq.topicWith();
  await play(topic, 20);
  const id = await mark(topic);
  await db.run(
    sql`CREATE TRIGGER no_charts BEFORE INSERT ON series FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'full'`,
  );
  for (let round = 0; round < 4; round++) {
    await publishMany(mq, topic, 10);
    await mq.ack(await mq.pull(topic, "g", { max: 2 }), "dead", { error: "Error: no" });
    await drain(mq, topic, "g");
    await mq.advance(30_000, "ledger");
    await expect(upkeep.run("charts")).rejects.toThrow("full");
  }
  await publishMany(mq, topic, 3);
  await upkeep.run("ledger");
  const counts = { succeeded: 232, dead: 8, pending: 3 };
  expect(await db.query(sql`SELECT succeeded, dead, pending FROM group_counts`)).toEqual([counts]);
  expect((await mq.get(`/overview?topic=${topic}`)).totals.counts).toMatchObject(counts);
  expect((await release(id)).verdict).toBe("unknown");

  await shrinkActivity(db, 5);
  expect(await db.query(sql`SELECT id FROM activity`)).toHaveLength(1);
  await db.run(sql`DROP TRIGGER no_charts`);
  expect((await mq.get(`/errors?topic=${topic}`)).errors).toMatchObject([{ title: "Error: no", dead: 8 }]);
  const { points } = await mq.get(`${groupPath(topic, "g")}/series?lastMs=600000`);
  expect([points[0].backlog, points.at(-1).backlog]).toEqual([0, 3]);
});
