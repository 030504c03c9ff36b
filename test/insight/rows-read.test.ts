import mysql from "mysql2/promise";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createCatalog, ERRORS, keyOf, Seeder } from "../../bench/seed.ts";
import { fingerprint } from "../../broker/causes/fingerprint.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { Link } from "../../db/hosts/link.ts";
import { sql } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";
import { publishMany } from "../support/traffic.ts";

const STORED = 50_000;
const DEAD = 5000;

// With one connection, its session's counters see all that a request reads.
const mq = sharedBroker({ poolSize: 1, manualUpkeep: true });

beforeAll(async () => {
  await createCatalog({ call: (_, path, body) => mq.put(path, body) });
  const pool = mysql.createPool(mq.databaseUrl);
  await new Seeder(pool).history(STORED, DEAD);
  await pool.query("UPDATE messages SET message_key = 'common' WHERE id % 200 = 24");
  await pool.query("INSERT INTO message_keys SELECT 'common', id, topic_id FROM messages WHERE id % 200 = 24");
  await pool.end();
  await mq.broker.upkeep.run("ledger", "charts");
}, 150_000);

async function read(path: string) {
  const counted = async () => {
    const rows = await mq.broker.db.query<any>(sql`SHOW SESSION STATUS WHERE Variable_name IN
      ('Handler_read_first', 'Handler_read_key', 'Handler_read_next', 'Handler_read_prev', 'Handler_read_rnd_next', 'Handler_icp_attempts')`);
    return rows.reduce((sum, { Value }) => sum + Number(Value), 0);
  };
  const before = await counted();
  const answer = await mq.get(path);
  return { answer, rows: (await counted()) - before };
}

const cause = fingerprint(ERRORS[0]!);
const GROUP = "topic=stored_1&group=service_3";

test("the seeded counts are those of the rows", async () => {
  const { topics } = await mq.get("/overview");
  const total = (state: string) => topics.reduce((sum: number, { counts }: any) => sum + counts[state], 0);
  const rows = await mq.broker.db.query(sql`SELECT state, COUNT(*) AS n FROM deliveries GROUP BY state ORDER BY state`);
  expect(rows).toEqual([
    { state: "dead", n: total("dead") },
    { state: "succeeded", n: total("succeeded") },
  ]);
  expect([total("dead"), total("succeeded")]).toEqual([DEAD, STORED - DEAD]);
});

test.each([
  ["/deliveries", 4500],
  ["/deliveries?cursor=20000_0_1", 4500],
  ["/deliveries?topic=stored_1", 2000],
  [`/deliveries?${GROUP}`, 500],
  [`/deliveries?${GROUP}&cursor=20000_0_1`, 500],
  ["/deliveries?state=dead", 6000],
  ["/deliveries?topic=stored_0&group=service_3&state=dead&cursor=12000_0_1", 500],
  [`/deliveries?error=${cause}`, 9000],
  [`/deliveries?error=${cause}&state=dead&topic=stored_0`, 2500],
  [`/deliveries?topic=stored_1&to=${Date.now() - DAY_MS}`, 2500],
  ["/deliveries?key=common&topic=stored_1&group=service_3", 900],
  ["/deliveries?text=0000", 15_000],
])("a page of %s reads at most %i rows", async (path, most) => {
  const { answer, rows } = await read(path);
  expect(answer.deliveries).toHaveLength(50);
  expect(rows).toBeLessThanOrEqual(most);
});

test.each([
  ["/messages/40001", 500],
  [`/messages?key=${keyOf(40_001)}`, 1000],
  [`/deliveries?key=${keyOf(40_001)}`, 1000],
  ["/search?q=40001", 1000],
  ["/deliveries?state=retrying", 3000],
  ["/deliveries?archived=true", 3000],
  ["/deliveries?unrouted=true", 1000],
  ["/errors", 3000],
  // MySQL reads 13,636 within the step of the charts that was seeded last, and fewer with each one after it.
  ["/overview", 15_000],
  ["/topics/stored_1/groups/service_3/series", 500],
  [`/topics/stored_1/series?lastMs=${30 * DAY_MS}`, 2500],
])("%s reads at most %i rows", async (path, most) => {
  expect((await read(path)).rows).toBeLessThanOrEqual(most);
});

// On a busy node, each trip waits for a turn of the event loop.
describe("behind 5,000 deliveries in flight", () => {
  beforeAll(async () => {
    const topic = await mq.topicWith({ leaseMs: 600_000 });
    await publishMany(mq, topic, 5000);
    for (let pulls = 0; pulls < 5; pulls++) await mq.pull(topic, "g", { max: 1000 });
  });

  test.each([
    [`error=${cause}`, 14],
    ["state=dead", 14],
    ["version=1.7", 14],
  ])("a page of %s takes at most %i trips to the database", async (filter, most) => {
    const sendAll = vi.spyOn(Link.prototype, "sendAll");
    onTestFinished(() => sendAll.mockRestore());
    expect((await mq.get(`/deliveries?${filter}`)).deliveries).toHaveLength(50);
    expect(sendAll.mock.calls.length).toBeLessThanOrEqual(most);
  });
});
