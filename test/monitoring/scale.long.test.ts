import { get } from "node:http";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { afterAll, expect, test } from "vitest";
import { GroupCounters } from "../../broker/metrics/counters.ts";
import { sql, trusted } from "../../db/sql.ts";
import { TOKEN, testBroker } from "../support/broker.ts";

const TOPICS = 5000;

const t = await testBroker({ manualUpkeep: true });
afterAll(t.stop);

/** Gives the answer in the pieces in which it came. */
function scrape(onFirstPiece = () => {}) {
  return new Promise<Buffer[]>((resolve, reject) => {
    const pieces: Buffer[] = [];
    get(`${t.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } }, (response) => {
      response.once("data", onFirstPiece).on("data", (piece) => pieces.push(piece));
      response.on("end", () => resolve(pieces));
    }).on("error", reject);
  });
}

test("publishes go on while 5,000 topics are scraped, each with a group and its histograms", async () => {
  const { db, counters } = t.broker;
  await t.putGroup("first", "g");
  const numbers = trusted("(SELECT a.n * 250 + b.n AS n FROM run_offsets a, run_offsets b) numbers");
  await db.run(sql`INSERT INTO topics (name,live,version,settings,had_group,created_at)
    SELECT CONCAT('topic-', n), 1, 0, settings, 1, created_at FROM topics, ${numbers} WHERE n < ${TOPICS - 1}`);
  await db.run(sql`INSERT INTO topic_groups (topic_id,topic_name,name,live,settings,starts_from,created_at)
    SELECT t.id, t.name, g.name, 1, g.settings, g.starts_from, g.created_at FROM topics t, topic_groups g WHERE t.name <> 'first'`);
  for (const { id } of await db.query<{ id: number }>(sql`SELECT id FROM topic_groups`)) {
    counters.groups.set(id, new GroupCounters());
    counters.groups.get(id)!.add({ published: 40, durations: { 40: 40 }, waits: { 40: 40 } });
  }
  await Promise.all([scrape(), t.publish("first", { data: "x" })]);

  const delay = monitorEventLoopDelay({ resolution: 2 });
  const startedAt = performance.now();
  let phase = "reading";
  delay.enable();
  const scraping = scrape(() => (phase = "writing")).finally(() => (phase = "done"));
  const publishes: { ms: number; whileWriting: boolean }[] = [];
  while (phase !== "done") {
    const [at, began] = [performance.now(), phase];
    await t.publish("first", { data: "x" });
    publishes.push({ ms: performance.now() - at, whileWriting: began === "writing" && phase === "writing" });
  }
  delay.disable();
  const tookMs = Math.round(performance.now() - startedAt);
  const text = Buffer.concat(await scraping).toString();
  const slowestMs = Math.round(Math.max(...publishes.map(({ ms }) => ms)));
  console.log({ tookMs, bytes: text.length, publishes: publishes.length, slowestMs, longestHoldMs: delay.max / 1e6 });

  expect(publishes.some(({ whileWriting }) => whileWriting)).toBe(true);
  for (const name of ["messages_published_total", "dead_letters_total", "wait_duration_seconds_count"])
    expect(text.match(new RegExp(`^glassmq_${name}\\{`, "gm"))).toHaveLength(TOPICS);
});
