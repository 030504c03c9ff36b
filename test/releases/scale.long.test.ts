import { monitorEventLoopDelay } from "node:perf_hooks";
import { beforeAll, expect, test } from "vitest";
import { sql, trusted } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";
import { TOKEN } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";

const TOPICS = 5000;

const clock = new StoppedClock();
// With one connection, its session's counter sees every statement.
const mq = sharedBroker({ clock, poolSize: 1, manualUpkeep: true });

/** Every group gets this in each of some steps. */
async function work(steps: number, succeeded: number, failed: number) {
  const attempts = [{ consumer: null, version: null, succeeded, failed, retries: 0 }];
  const errors = failed > 0 ? { cause: { failures: failed, firstFailures: failed, dead: 0, sample: "Error: no" } } : {};
  const activity = JSON.stringify({
    published: succeeded + failed,
    attempts,
    durations: { 40: succeeded + failed },
    errors,
  });
  for (let step = 0; step < steps; step++) {
    await mq.broker.db.run(sql`INSERT INTO activity (group_id,at,growth,activity)
      SELECT id, ${clock.now()}, 0, ${activity} FROM topic_groups WHERE ${failed} = 0 OR id % 100 = 0`);
    await mq.advance(10_000, "charts", "roll-up");
  }
}

beforeAll(async () => {
  const { db } = mq.broker;
  await mq.putGroup("first", "g");
  const numbers = trusted("(SELECT a.n * 250 + b.n AS n FROM run_offsets a, run_offsets b) numbers");
  await db.run(sql`INSERT INTO topics (name,live,version,settings,had_group,created_at)
    SELECT CONCAT('topic-', n), 1, 0, settings, 1, created_at FROM topics, ${numbers} WHERE n < ${TOPICS - 1}`);
  await db.run(sql`INSERT INTO topic_groups (topic_id,topic_name,name,live,settings,starts_from,created_at)
    SELECT t.id, t.name, g.name, 1, g.settings, g.starts_from, g.created_at FROM topics t, topic_groups g WHERE t.name <> 'first'`);
  await work(3, 40, 0);
}, 120_000);

/** Prints how long it took, and the longest that it held the process up. */
async function measured<Result>(name: string, look: () => Promise<Result>) {
  const sent = async () => Number((await mq.broker.db.query<any>(sql`SHOW SESSION STATUS LIKE 'Questions'`))[0].Value);
  const [delay, before, start] = [monitorEventLoopDelay({ resolution: 2 }), await sent(), performance.now()];
  delay.enable();
  const result = await look();
  delay.disable();
  const statements = (await sent()) - before - 1;
  console.log(
    `${name}: ${Math.round(performance.now() - start)} ms, longest hold ${Math.round(delay.max / 1e6)} ms, ${statements} statements`,
  );
  return { result, statements };
}

const read = async (path: string) =>
  (await fetch(`${mq.url}${path}`, { headers: { authorization: `Bearer ${TOKEN}` } })).arrayBuffer();

test("the console's overview of 5,000 topics is small, and the whole one and the metrics still have them all", async () => {
  await read("/metrics");
  const page = await measured("overview, 100 rows", () => read("/api/v1/overview?limit=100"));
  expect(page.result.byteLength).toBeLessThan(60_000);
  expect(page.statements).toBeLessThan(200);
  const whole = await measured("whole overview", () => read("/api/v1/overview"));
  expect(JSON.parse(Buffer.from(whole.result).toString()).topics).toHaveLength(TOPICS);
  const metrics = await measured("metrics", () => read("/metrics"));
  expect(
    Buffer.from(metrics.result)
      .toString()
      .match(/^glassmq_handler_p99_seconds\{/gm),
  ).toHaveLength(TOPICS);
});

test("a release of 5,000 groups finds the 50 that fail, and is not judged again at every look", {
  timeout: 300_000,
}, async () => {
  const { result: release } = await measured("mark", () => mq.post("/releases", { name: "1.8" }));
  await work(4, 20, 20);
  await measured("judging", () => mq.broker.upkeep.run("releases"));
  await measured("episodes", () => mq.broker.upkeep.run("episodes"));
  const { result, statements } = await measured("release page", () => mq.get(`/releases/${release.id}?limit=50`));
  expect([result.regressed.length, result.moreGroups]).toEqual([TOPICS / 100, TOPICS - 50]);
  expect(statements).toBeLessThan(15);
  expect((await mq.get("/episodes?open=true&limit=1000")).episodes).toHaveLength(TOPICS / 100);
});
