import { beforeEach, describe, expect, test } from "vitest";
import { foldActivity } from "../../broker/insight/fold.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { lookRoutes } from "../../contract/routes/look.ts";
import { watchRoutes } from "../../contract/routes/watch.ts";
import { appendToLedger } from "../../db/queue/ledger.ts";
import { sql, trusted } from "../../db/sql.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { sharedBroker } from "../queue/support.ts";
import { groupPath, topicPath, unique } from "../support/broker.ts";
import { StoppedClock } from "../support/stopped-clock.ts";
import { publishMany } from "../support/traffic.ts";
import { attempts, listAll, withToken } from "./support.ts";

const clock = new StoppedClock();
const mq = sharedBroker({ clock, manualUpkeep: true });
const pass = (ms: number) =>
  mq.advance(ms, "ledger", "charts", "roll-up", "releases", "prune-charts", "prune-errors", "prune-links");
const iso = (at = clock.now()) => new Date(at).toISOString();
const overview = async (topic: string) => {
  await mq.broker.upkeep.run("consumers");
  return watchRoutes.getOverview.response.parse(await mq.get(`/overview?topic=${topic}`));
};
const groupId = async (topic: string) =>
  (await mq.broker.db.query<any>(sql`SELECT id FROM topic_groups WHERE topic_name = ${topic}`))[0].id;

// Every test starts at the beginning of a step of every tier.
beforeEach(() => clock.advance(HOUR_MS - (clock.now() % HOUR_MS)));

async function mark(topic: string, name = "1.8") {
  clock.advance(1);
  return (await mq.post("/releases", { name, topics: [topic] })).id as string;
}

describe("the ledger", () => {
  test("an entry that commits after a higher id was folded still counts, once, with two nodes folding", async () => {
    const topic = await mq.topicWith();
    const [other, id] = [await mq.addNode(), await groupId(topic)];
    const foldOnBoth = () => Promise.all([mq, other].map(({ broker }) => broker.upkeep.run("ledger", "charts")));
    await mq.broker.db.transaction(async (tx) => {
      appendToLedger(tx, [{ groupId: id, at: clock.now(), counts: { ...zeroCounts(), cancelled: 7 }, activity: null }]);
      await tx.query(sql`SELECT 1`);
      for (let round = 0; round < 5; round++) await Promise.all([attempts(mq, topic, 10, 1), foldOnBoth()]);
    });
    await foldOnBoth();
    expect(await mq.broker.db.query(sql`SELECT id FROM ledger`)).toEqual([]);
    expect(await mq.counts(topic, "g")).toMatchObject({ succeeded: 45, dead: 5, cancelled: 7, pending: 0 });
    expect((await mq.get(`${groupPath(topic, "g")}/series`)).total).toMatchObject({
      published: 50,
      attempts: 50,
      failed: 5,
    });
  });
});

describe("series", () => {
  test("have a point for every step, with the backlog carried through quiet ones", async () => {
    const topic = await mq.topicWith({ retryDelayMs: 0, leaseMs: HOUR_MS });
    await publishMany(mq, topic, 10);
    await pass(MINUTE_MS);
    const pulled = await mq.pull(topic, "g", { max: 4 });
    clock.advance(2000);
    await mq.ack(pulled.slice(0, 3));
    await mq.ack(pulled.slice(3), "retry", { error: "boom" });
    await pass(MINUTE_MS);
    const { points, stepMs, total } = watchRoutes.getGroupSeries.response.parse(
      await mq.get(`${groupPath(topic, "g")}/series?lastMs=900000`),
    );
    expect(points.map(({ at }) => Date.parse(at) - Date.parse(points[0]!.at))).toEqual(
      points.map((_, index) => index * stepMs),
    );
    expect([...new Set(points.map(({ backlog }) => backlog))]).toEqual([0, 10, 7]);
    expect(total).toMatchObject({ published: 10, attempts: 4, failureRate: 0.25, backlog: 7 });
    expect(Math.abs(total.p99Ms! - 2000)).toBeLessThan(100);
    const earlier = await mq.get(`${groupPath(topic, "g")}/series?to=${clock.now() - 90_000}&lastMs=600000`);
    expect(earlier.points.at(-1).backlog).toBe(10);
  });

  test("give the same totals at every range, sum a topic's groups, and are pruned in the end", async () => {
    const topic = await mq.topicWith();
    await mq.putGroup(topic, "h");
    await attempts(mq, topic, 20, 5);
    await pass(MINUTE_MS);
    await attempts(mq, topic, 20, 0);
    const totals = async (lastMs: number) => {
      const { points, total } = await mq.get(`${topicPath(topic)}/series?lastMs=${lastMs}`);
      expect(points.length).toBeLessThanOrEqual(201);
      return [total.published, total.attempts, total.dead, total.backlog];
    };
    for (const ms of [15 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS, DAY_MS, 7 * DAY_MS, 30 * DAY_MS, 3650 * DAY_MS]) {
      expect(await totals(ms)).toEqual([80, 40, 5, 40]);
    }
    const stored = async (table: string) =>
      (await mq.broker.db.query<any>(sql`SELECT DISTINCT step FROM ${trusted(table)}`)).map(({ step }) => step);
    await pass(20 * DAY_MS);
    expect([await stored("series"), await stored("error_series")]).toEqual([[HOUR_MS], [HOUR_MS]]);
    expect(await totals(30 * DAY_MS)).toEqual([80, 40, 5, 40]);
    await pass(20 * DAY_MS);
    expect([await stored("series"), await stored("error_series")]).toEqual([[], []]);
    expect((await mq.get(`/errors?topic=${topic}`)).errors).toMatchObject([
      { dead: 5, title: "TypeError: sku is undefined" },
    ]);
  });

  test("consumers come with the failure rate of each version", async () => {
    const topic = await mq.topicWith({ leaseMs: HOUR_MS });
    await attempts(mq, topic, 10, 0, { consumer: "old", version: "1.7" });
    await mq.broker.upkeep.run("consumers");
    await pass(MINUTE_MS);
    await attempts(mq, topic, 10, 4, { consumer: "new", version: "1.8" });
    await publishMany(mq, topic, 2);
    await mq.pull(topic, "g", { consumer: "new", version: "1.8" });
    expect(await mq.get(`${groupPath(topic, "g")}/consumers`)).toMatchObject({
      consumers: [
        { name: "new", live: true, inFlight: 2 },
        { name: "old", live: false, inFlight: 0 },
      ],
      versions: [
        { version: "1.8", failureRate: 0.4 },
        { version: "1.7", failureRate: 0 },
      ],
    });
  });

  test("versions keep their order and their times within a step of an hour", async () => {
    const topic = await mq.topicWith();
    await pass(HOUR_MS - (clock.now() % HOUR_MS));
    const expected = [];
    for (const [version, count] of [
      ["1.7", 2],
      ["1.8", 9],
      ["1.9", 5],
    ] as const) {
      await pass(MINUTE_MS + 1234);
      await attempts(mq, topic, count, 0, { version });
      expected.unshift({ version, firstSeenAt: iso(), lastSeenAt: iso() });
    }
    await pass(8 * DAY_MS);
    expect((await mq.get(`${groupPath(topic, "g")}/consumers?lastMs=${30 * DAY_MS}`)).versions).toMatchObject(expected);
  });
});

describe("error groups", () => {
  test("count failures and dead letters by cause, and follow a redrive", async () => {
    const topic = await mq.topicWith();
    const firstSeenAt = iso();
    const [id] = await attempts(mq, topic, 3, 3, { error: "order 17 not found" });
    await pass(HOUR_MS);
    await attempts(mq, topic, 2, 2, { error: "order 9001 not found" });
    await attempts(mq, topic, 1, 1, { error: "HTTP 503" });
    const lastSeenAt = iso();
    await pass(MINUTE_MS);
    await mq.post(`/messages/${id}/redrive`);
    const { errors } = lookRoutes.listErrors.response.parse(await mq.get(`/errors?topic=${topic}`));
    expect(errors).toMatchObject([
      {
        sample: "order 17 not found",
        failures: 5,
        dead: 4,
        firstSeenAt,
        lastSeenAt,
        groups: [{ group: "g", dead: 4 }],
      },
      { sample: "HTTP 503", failures: 1, dead: 1 },
    ]);
    expect(errors[0]!.trend.filter(Boolean)).toEqual([3, 2]);
    expect(await listAll(mq, { topic, error: errors[0]!.fingerprint, state: "dead" })).toHaveLength(4);
    expect((await mq.get(`/errors?topic=${topic}&lastMs=600000`)).errors).toMatchObject([
      { failures: 2 },
      { failures: 1 },
    ]);
    const { nextCursor } = await mq.get(`/errors?topic=${topic}&limit=1`);
    expect(await mq.get(`/errors?topic=${topic}&cursor=${nextCursor}`)).toMatchObject({
      errors: [{ dead: 1 }],
      nextCursor: null,
    });
  });

  test("include dead letters that expired", async () => {
    const topic = await mq.topicWith({ ttlMs: 1000 });
    await publishMany(mq, topic, 2);
    await mq.advance(2000);
    expect((await mq.get(`/errors?topic=${topic}&dead=true`)).errors).toMatchObject([
      { dead: 2, failures: 0, title: expect.stringContaining("Expired") },
    ]);
  });

  test("keep the team's note and status, and an ignored cause needs no attention", async () => {
    const topic = await mq.topicWith();
    const [id] = await attempts(mq, topic, 1, 1);
    const [item] = (await overview(topic)).attention as any[];
    expect(item).toMatchObject({ kind: "dead_letters", dead: 1, error: { messageId: id } });
    const path = `${topicPath(topic)}/errors/${item.error.fingerprint}`;
    await mq.put(path, { note: "Test orders" });
    await mq.put(path, { status: "ignored" });
    expect((await mq.get(`/errors?topic=${topic}`)).errors).toMatchObject([{ note: "Test orders", status: "ignored" }]);
    expect((await overview(topic)).attention).toEqual([]);
    expect(await mq.put(path, { note: null, status: null })).toMatchObject({ note: null, status: "open" });
    expect((await mq.get(`/audit?topic=${topic}`)).entries[0]).toMatchObject({ action: "error.note" });
  });
});

describe("the overview", () => {
  test("tells which group fails, since when and why, though nobody marked a release", async () => {
    const topic = await mq.topicWith();
    await attempts(mq, topic, 300, 1, { error: "rare", version: "1.7" });
    await pass(2 * HOUR_MS);
    const since = iso();
    const ids = await attempts(mq, topic, 100, 21, { version: "1.8" });
    const { attention, topics } = await overview(topic);
    expect(attention).toMatchObject([
      {
        kind: "failing",
        group: "g",
        since,
        failureRate: 0.21,
        failureRateBefore: 1 / 300,
        release: null,
        error: { title: "TypeError: sku is undefined", messageId: ids[20] },
      },
    ]);
    expect(topics).toMatchObject([
      { name: topic, groups: [{ name: "g", failureRate: 0.21, consumers: 1, counts: { dead: 22 } }] },
    ]);
    await pass(2 * MINUTE_MS);
    await attempts(mq, topic, 200, 0);
    expect((await overview(topic)).attention).toMatchObject([{ kind: "dead_letters", dead: 22 }]);
  });

  test("names the release and the version that the failures began with", async () => {
    const topic = await mq.topicWith();
    await attempts(mq, topic, 100, 0, { version: "1.7" });
    const id = await mark(topic);
    await attempts(mq, topic, 100, 20, { version: "1.8" });
    expect((await overview(topic)).attention).toMatchObject([
      { since: iso(), failureRate: 0.2, failureRateBefore: 0, release: { id }, version: "1.8" },
    ]);
  });

  test("a steady low failure rate is not called failing", async () => {
    const topic = await mq.topicWith();
    for (let round = 0; round < 3; round++) {
      await attempts(mq, topic, 100, 2);
      await pass(MINUTE_MS);
    }
    expect((await overview(topic)).attention.map(({ kind }) => kind)).toEqual(["dead_letters"]);
  });

  test("tells why a backlog waits", async () => {
    const topic = unique();
    for (const group of ["absent", "paused", "slow", "well"])
      await mq.putGroup(topic, group, { paused: group === "paused" });
    await publishMany(mq, topic, 10);
    const since = iso();
    expect((await overview(topic)).attention).toMatchObject([{ kind: "paused" }]);
    await pass(2 * MINUTE_MS);
    await mq.ack(await mq.pull(topic, "slow", { max: 5 }));
    await mq.ack(await mq.pull(topic, "well"));
    const { attention, topics } = await overview(topic);
    expect(attention).toMatchObject([
      { kind: "no_consumer", group: "absent", since, pending: 10 },
      { kind: "falling_behind", group: "slow", pending: 5, drainMs: 1000 },
      { kind: "paused", group: "paused" },
    ]);
    expect(topics[0]!.sparkline.backlog.slice(-4)).toEqual([0, 40, 40, 25]);
    const { at, totals } = await overview(topic);
    expect(totals.sparkline.lastElapsed).toBeCloseTo((Date.parse(at) % MINUTE_MS) / MINUTE_MS, 1);
  });
});

describe("the figures", () => {
  test("time the drain by the pace since Resume, and give the length of a chart's last step", async () => {
    const topic = await mq.topicWith({ paused: true });
    for (let step = 0; step < 4; step++) {
      await publishMany(mq, topic, 250);
      await pass(10_000);
    }
    const drainMs = async () => (await overview(topic)).totals.drainMs;
    expect(await drainMs()).toBeNull();
    await mq.putGroup(topic, "g", { paused: false });
    for (let step = 0; step < 3; step++) {
      await mq.ack(await mq.pull(topic, "g", { max: 100 }));
      await pass(2000);
    }
    expect(await drainMs()).toBe(14_000);
    const { points } = await mq.get(`${groupPath(topic, "g")}/series?lastMs=60000`);
    expect(points.slice(-2)).toMatchObject([{ elapsedMs: 10_000 }, { elapsedMs: 6000, succeeded: 300 }]);
    await pass(20_000);
    expect(await drainMs()).toBeNull();
  });

  test("come as a sorted and filtered page of rows when a limit is given, with the totals of all", async () => {
    const topic = unique();
    for (const [group, count] of [
      ["a", 1],
      ["b", 3],
      ["c", 2],
    ] as const) {
      await mq.putGroup(topic, group, { from: "latest" });
      await publishMany(mq, topic, count, () => ({ onlyGroups: [group] }));
    }
    expect(await mq.get(`/overview?topic=${topic}&limit=2&sort=backlog&descending=true`)).toMatchObject({
      topics: [],
      totals: { backlog: 6 },
      table: { rows: [{ group: "b", figures: { backlog: 3 } }, { group: "c" }], matchingRows: 3 },
    });
    expect((await mq.get(`/overview?limit=9&filter=${topic}`)).table.rows.map(({ group }: any) => group)).toEqual([
      null,
      "a",
      "b",
      "c",
    ]);
    expect((await mq.get("/names")).topics).toContainEqual({ name: topic, groups: ["a", "b", "c"] });
  });
});

describe("releases", () => {
  test("compare before and after at the exact moment, and keep the verdict when the charts are gone", async () => {
    const topic = await mq.topicWith();
    await attempts(mq, topic, 100, 1, { error: "old trouble" });
    const id = await mark(topic);
    expect((await mq.get(`/releases/${id}`)).verdict).toBe("unknown");
    await attempts(mq, topic, 99, 19);
    await attempts(mq, topic, 1, 1, { error: "old trouble" });
    await publishMany(mq, topic, 3);
    const expected = {
      verdict: "regressed",
      regressed: [{ topic, group: "g" }],
      groups: [
        {
          before: { attempts: 100, failureRate: 0.01, backlog: 0 },
          after: { attempts: 100, failureRate: 0.2, backlog: 3 },
          newErrors: [{ title: "TypeError: sku is undefined", failures: 19 }],
        },
      ],
    };
    for (const [ms, settled] of [
      [0, false],
      [5 * MINUTE_MS, false],
      [30 * MINUTE_MS, true],
      [40 * DAY_MS, true],
    ] as const) {
      await pass(ms);
      expect(watchRoutes.getRelease.response.parse(await mq.get(`/releases/${id}`))).toMatchObject({
        ...expected,
        settled,
      });
      expect((await mq.get("/releases?limit=1")).releases).toMatchObject([{ id, verdict: "regressed" }]);
    }
  });

  test("each answers for its own time, and can be marked afterwards or removed", async () => {
    const topic = await mq.topicWith();
    await attempts(mq, topic, 100, 2);
    await pass(20_000);
    const at = iso();
    await pass(20_000);
    await attempts(mq, topic, 100, 2);
    const bad = await mark(topic, "bad");
    await attempts(mq, topic, 100, 40);
    const good = await mq.post("/releases", { name: "good", at, topics: [topic] });
    expect([good.verdict, (await mq.get(`/releases/${bad}`)).verdict]).toEqual(["healthy", "regressed"]);
    await mq.delete(`/releases/${bad}`);
    expect((await mq.get(`${groupPath(topic, "g")}/series`)).releases).toEqual([{ id: good.id, name: "good", at }]);
  });
});

describe("access", () => {
  test("nothing tells of a topic beyond the limit", async () => {
    const [mine, secret] = [await mq.topicWith(), await mq.topicWith({}, "g")];
    await attempts(mq, secret, 100, 0);
    clock.advance(1);
    const shared = await mq.post("/releases", { name: "both", topics: [mine, secret] });
    const hidden = await mark(secret, `only ${secret}`);
    const [id] = await attempts(mq, secret, 50, 50, { error: `broken ${secret}` });
    await mq.publish(secret, { data: secret, key: "shared" });
    const [own] = await mq.publish(mine, { data: "x", key: "shared", headers: { "glassmq-origin-id": id } });
    const limited = await withToken(mq, { topics: [mine], scopes: ["operate"] });
    const paths = [
      "/overview",
      "/overview?group=g",
      "/overview?limit=1000",
      "/names",
      "/episodes",
      "/errors",
      "/deliveries",
      "/deliveries?key=shared",
      "/deliveries?text=t_",
      "/export",
      "/messages?key=shared",
    ];
    for (const path of [
      ...paths,
      "/search?q=t_",
      "/search?q=shared",
      `/search?q=${id}`,
      "/releases",
      `/releases/${shared.id}`,
      `/messages/${own}`,
    ]) {
      expect((await mq.request("GET", path)).text, path).toContain(secret);
      expect(await limited.request("GET", path), path).toMatchObject({
        status: 200,
        text: expect.not.stringContaining(secret),
      });
    }
    expect((await limited.get(`/releases/${shared.id}`)).verdict).toBe("unknown");
    for (const path of [`/messages/${id}`, `/messages/${id}/body`, `/releases/${hidden}`])
      expect((await limited.request("GET", path)).status).toBe(404);
    for (const path of [`/deliveries?topic=${secret}`, `${topicPath(secret)}/series`])
      expect((await limited.request("GET", path)).status).toBe(403);
    expect((await limited.request("DELETE", `/releases/${shared.id}`)).status).toBe(403);
    expect((await limited.post("/releases", { name: "own" })).topics).toEqual([mine]);
  });

  test("a viewer who is denied bodies gets none, and cannot search in them", async () => {
    const topic = await mq.topicWith();
    const [id] = await mq.publish(topic, { data: "card 4111", key: topic });
    const viewer = await withToken(mq, { seesBodies: false });
    for (const path of [
      `/messages/${id}`,
      `/messages?key=${topic}`,
      `/search?q=${id}`,
      `/deliveries?topic=${topic}`,
      `/export?topic=${topic}`,
      `/export?topic=${topic}&format=csv`,
    ]) {
      expect((await mq.request("GET", path)).text, path).toContain("card 4111");
      expect(await viewer.request("GET", path), path).toMatchObject({
        status: 200,
        text: expect.not.stringContaining("card 4111"),
      });
    }
    for (const path of [`/messages/${id}/body`, "/deliveries?text=4111", "/export?text=4111"])
      expect((await viewer.request("GET", path)).status).toBe(403);
  });
});

test("thousands of causes are added up in several steps, and none is missed", async () => {
  const topic = await mq.topicWith();
  await publishMany(mq, topic, 8000);
  for (let pull = 0; pull < 8; pull++) {
    const held = await mq.pull(topic, "g", { max: 1000 });
    const acks = held.map(({ receipt, id }) => ({ receipt, outcome: "dead", cause: `Declined for ${id}` }));
    await mq.post(`${groupPath(topic, "g")}/ack`, { acks });
  }
  await mq.broker.upkeep.run("ledger");
  expect(await foldActivity(mq.broker)).toBe(true);
  expect(await mq.get(`/errors?topic=${topic}&dead=true`)).toMatchObject({ total: 8000 });
});

test("a dead letter that is restored after five weeks has its cause, and the overview goes by the present one", async () => {
  const topic = await mq.topicWith();
  const [id] = await mq.publish(topic, { data: "x" });
  await mq.ack(await mq.pull(topic, "g"), "dead", { error: "TypeError: no sku" });
  await pass(10 * DAY_MS);
  await mq.post(`/messages/${id}/archive`);
  await pass(26 * DAY_MS);
  await mq.post(`/messages/${id}/restore`);
  expect((await overview(topic)).attention).toMatchObject([{ error: { title: "TypeError: no sku" } }]);

  await mq.post(`/messages/${id}/redrive`);
  await pass(DAY_MS);
  await mq.ack(await mq.pull(topic, "g"), "dead", { error: "TypeError: no sku" });
  expect((await overview(topic)).attention).toMatchObject([{ kind: "dead_letters", since: iso() }]);
});
