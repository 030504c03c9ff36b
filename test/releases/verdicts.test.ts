import { expect, test } from "vitest";
import { namesVersion } from "../../broker/judging/bounds.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { readRelease } from "../../db/insight/releases.ts";
import { sql } from "../../db/sql.ts";
import { groupPath } from "../support/broker.ts";
import { publishMany } from "../support/traffic.ts";
import { watchedBroker } from "./support.ts";

const { mq, clock, pass, play, mark, release, attention } = watchedBroker();

const SLOWLY = { count: 100, stepSeconds: 10 };

const asWrittenByFirstRelease = (topic: string) =>
  mq.broker.db.run(sql`UPDATE series SET detail = '[[],[]]'
    WHERE group_id = (SELECT id FROM topic_groups WHERE topic_name = ${topic})`);

test("a consumer that never comes back is unknown for a minute and then regressed, whatever happens later", async () => {
  const topic = await mq.topicWith();
  await mq.putGroup(topic, "busy");
  await play(topic, 30, { ...SLOWLY, groups: ["g", "busy"] });
  const id = await mark(topic);
  const verdicts: string[] = [];
  await play(topic, 60, { ...SLOWLY, groups: ["busy"], each: async () => verdicts.push((await release(id)).verdict) });
  expect(verdicts).toEqual([...Array(5).fill("unknown"), "regressed"]);
  expect((await release(id)).groups).toMatchObject([
    {
      group: "g",
      reasons: [{ text: expect.stringMatching(/^No consumer since \d\d:00:20 UTC; 600 waiting, was 0\.$/) }],
    },
    { group: "busy", verdict: "healthy", reasons: [] },
  ]);

  await play(topic, 10, { ...SLOWLY, groups: ["g", "busy"] });
  expect((await release(id)).groups[0]).toMatchObject({
    verdict: "regressed",
    reasons: [{ until: expect.any(String) }],
  });
  await mq.delete(`${groupPath(topic, "g")}?force=true`);
  for (const ms of [0, HOUR_MS, 40 * DAY_MS]) {
    await mq.advance(ms, "retention", "releases", "prune-charts");
    expect(await release(id)).toMatchObject({ verdict: "regressed", groups: [{ group: "g", deleted: true }, {}] });
  }
});

test("a restart that loses leases and leaves a backlog is healthy once the work is done", async () => {
  const topic = await mq.topicWith({ leaseMs: 10_000, retryDelayMs: 0 });
  await play(topic, 30, SLOWLY);
  const id = await mark(topic);
  await publishMany(mq, topic, 200);
  await mq.pull(topic, "g");
  const verdicts = new Set<string>();
  await play(topic, 50, { ...SLOWLY, groups: [], each: async () => verdicts.add((await release(id)).verdict) });
  await play(topic, 20, SLOWLY);
  expect([[...verdicts], await attention(topic)]).toEqual([["unknown"], []]);
  expect(await release(id)).toMatchObject({ verdict: "healthy", groups: [{ after: { failed: 200 } }] });
});

test("a group with too few attempts is not called healthy when the doubt of its last minute is dropped", async () => {
  const topic = await mq.topicWith();
  await play(topic, 640, { count: 1, stepSeconds: 20 });
  const id = await mark(topic);
  await play(topic, 200, { count: 1, stepSeconds: 20 });
  await play(topic, 10, { count: 1, stepSeconds: 10, groups: [] });
  await mark(topic, "1.9");
  await pass(10_000);
  expect((await release(id)).groups).toMatchObject([
    { verdict: "unknown", reasons: [{ kind: "few_attempts", count: 10 }] },
  ]);
});

test("messages that expire regress a release at once", async () => {
  const topic = await mq.topicWith({ ttlMs: 1000 });
  await play(topic, 10);
  const id = await mark(topic);
  await play(topic, 5, { groups: [] });
  expect((await release(id)).groups).toMatchObject([
    { verdict: "regressed", reasons: [{ kind: "expired", count: 50, rate: 1 }] },
  ]);
});

test("a reason counts the dead letters of all the time that it names", async () => {
  const topic = await mq.topicWith();
  await play(topic, 60, { stepSeconds: 20 });
  const id = await mark(topic);
  const fail = (index: number) => index < 20 && "Unknown currency";
  await play(topic, 300, { stepSeconds: 20, outcome: "dead", fail, each: () => release(id) });
  const reasons = (await release(id)).groups[0]?.reasons;
  expect(reasons?.find(({ kind }) => kind === "rejected")?.text).toMatch(/^300 rejected since .*: 40% of those/);
});

test("a quiet group that keeps failing one message in three is regressed", async () => {
  const topic = await mq.topicWith();
  const quiet = { count: 6, stepSeconds: 60 };
  await play(topic, 20 * 60, quiet);
  const id = await mark(topic);
  await play(topic, 10 * 60, { ...quiet, fail: (index) => index < 2 && "TypeError: zip is undefined" });
  expect((await release(id)).verdict).toBe("regressed");
});

test("a regression that has no item of its own is on the overview while it lasts", async () => {
  const topic = await mq.topicWith();
  await play(topic, 30, { stepSeconds: 2, count: 20 });
  const id = await mark(topic);
  await play(topic, 90, { count: 0, stepSeconds: 30, each: () => mq.broker.upkeep.run("releases") });
  expect(await attention(topic)).toMatchObject([
    { kind: "regressed", release: { id }, reasons: [{ kind: "traffic_drop", inPerSecondBefore: 10 }] },
  ]);
  await play(topic, 10, { count: 200, each: () => mq.broker.upkeep.run("releases") });
  expect([await attention(topic), (await release(id)).verdict]).toEqual([[], "regressed"]);
});

test("an error that occurred once before is named as risen, and new errors stop counting at the next release", async () => {
  const topic = await mq.topicWith();
  await play(topic, 5, { count: 300, fail: (n) => n === 0 && "Error: no zip" });
  const first = await mark(topic);
  const fail = (n: number) => (n < 30 ? "Error: no zip" : n < 32 && "Error: no city");
  await play(topic, 5, { count: 100, fail, outcome: "dead" });
  await mark(topic, "1.9");
  await play(topic, 5, { count: 100, fail });
  expect((await release(first)).groups).toMatchObject([
    {
      verdict: "regressed",
      endedAt: expect.any(String),
      risenErrors: [{ title: "Error: no zip", failures: 30, rate: 0.3, rateBefore: 1 / 300 }],
      newErrors: [{ title: "Error: no city", failures: 2 }],
    },
  ]);
});

test("failures with no time before them are told as that, and a release can cover only some groups", async () => {
  const topic = await mq.topicWith();
  await mq.putGroup(topic, "other");
  const [id, narrow] = [await mark(topic), await mark(topic, "other 2.0", { groups: ["other"] })];
  await play(topic, 5, { count: 100, fail: (n) => n < 31 && "Error: no" });
  await play(topic, 5, { count: 0, groups: ["other"] });
  expect((await release(id)).groups[0]).toMatchObject({
    verdict: "unknown",
    reasons: [{ text: "31% fail, nothing to compare with." }],
  });
  expect(await release(narrow)).toMatchObject({
    verdict: "healthy",
    groupNames: ["other"],
    groups: [{ group: "other" }],
  });
  expect((await mq.get(`${groupPath(topic, "g")}/series`)).releases).toMatchObject([{ id }]);
});

test("a group that a consumer holds is failing on the overview, and regresses its release", async () => {
  const topic = await mq.topicWith();
  await play(topic, 10);
  const id = await mark(topic);
  await publishMany(mq, topic, 5);
  await mq.ack(await mq.pull(topic, "g", { max: 1 }), "retry", { error: "HTTP 429", pauseMs: 30_000 });
  expect(await attention(topic)).toMatchObject([{ kind: "failing", held: true, error: { title: "HTTP 429" } }]);
  expect((await release(id)).verdict).toBe("unknown");
  await pass(25_000);
  expect((await release(id)).groups).toMatchObject([{ verdict: "regressed", reasons: [{ kind: "held" }] }]);
});

test("neither a pause nor a time in which the broker was down is held against a release", async () => {
  const topic = await mq.topicWith();
  await play(topic, 20, SLOWLY);
  const id = await mark(topic);
  await mq.putGroup(topic, "g", { paused: true });
  await play(topic, 90, { stepSeconds: 30, each: () => release(id) });
  expect((await release(id)).groups).toMatchObject([
    { verdict: "unknown", reasons: [{ kind: "paused", waiting: 150 }] },
  ]);
  await mq.putGroup(topic, "g", { paused: false });
  expect((await release(id)).verdict).toBe("unknown");
  clock.advance(3 * MINUTE_MS);
  expect((await release(id)).verdict).toBe("unknown");
  await play(topic, 20, SLOWLY);
  expect((await release(id)).verdict).toBe("healthy");
});

test.each([{ ttlMs: 20_000 }, { maxLength: 110 }])(
  "nor are the deaths that a pause causes with %j",
  async (settings) => {
    const topic = await mq.topicWith(settings);
    await play(topic, 20, SLOWLY);
    const id = await mark(topic);
    await mq.putGroup(topic, "g", { paused: true });
    await play(topic, 120, { ...SLOWLY, stepSeconds: 20, each: () => release(id) });
    await mq.putGroup(topic, "g", { paused: false });
    await play(topic, 80, { ...SLOWLY, each: () => release(id) });
    expect((await mq.counts(topic, "g")).dead).toBeGreaterThan(300);
    expect((await release(id)).verdict).toBe("healthy");
  },
);

test.each([HOUR_MS, 2 * DAY_MS])(
  "a release keeps its verdict and figures when the broker is down for %i ms",
  async (ms) => {
    const topic = await mq.topicWith();
    await play(topic, 70, SLOWLY);
    const id = await mark(topic);
    await play(topic, 60, SLOWLY);
    const kept = { verdict: "healthy", groups: [{ after: { attempts: 600 } }] };
    expect(await release(id)).toMatchObject(kept);
    await pass(ms);
    expect(await release(id)).toMatchObject({ ...kept, settled: true });
  },
);

test("two releases that shipped together, on either side of a full minute, both answer for later trouble", async () => {
  const topic = await mq.topicWith();
  await play(topic, 50, SLOWLY);
  const first = await mark(topic, "a");
  await play(topic, 15, { count: 5 });
  const both = [first, await mark(topic, "b")];
  const each = () => Promise.all(both.map(release));
  await play(topic, 600, { stepSeconds: 30, each });
  await play(topic, 120, {
    count: 10,
    stepSeconds: 2,
    fail: (n) => n % 2 === 0 && "Error: late",
    outcome: "dead",
    each,
  });
  expect(await each()).toMatchObject([{ verdict: "regressed" }, { verdict: "regressed" }]);
});

test("a marker added to the past takes over the regression that followed it, and one in the future is refused", async () => {
  const topic = await mq.topicWith();
  await play(topic, 10);
  const first = await mark(topic);
  await play(topic, 10);
  const at = new Date(clock.now()).toISOString();
  await play(topic, 10, { fail: (n) => n < 20 && "Error: no", outcome: "dead" });
  expect((await release(first)).verdict).toBe("regressed");
  const late = await release(await mark(topic, "1.9", { at }));
  expect(late).toMatchObject({ verdict: "regressed", at, markedAt: new Date(clock.now()).toISOString() });
  expect((await release(first)).verdict).toBe("healthy");
  const ahead = await mq.request("POST", "/releases", { name: "2.0", at: clock.now() + 365 * DAY_MS });
  expect([ahead.status, ahead.body.detail]).toEqual([400, expect.stringContaining("in the future")]);
});

test("a read leaves a release of many groups to upkeep, unless upkeep is late", async () => {
  const topics = [await mq.topicWith(), await mq.topicWith(), await mq.topicWith()];
  for (const topic of topics) for (let index = 0; index < 70; index++) await mq.putGroup(topic, `g${index}`);
  const id = await mark(topics[0]!, "wide", { topics });
  for (const topic of topics) await publishMany(mq, topic, 1);
  await pass(20_000);
  const look = async () => {
    await Promise.all([release(id), mq.get("/releases")]);
    return (await readRelease(mq.broker.db, Number(id)))!;
  };

  const first = await look();
  expect(first.dueAt).toBeGreaterThan(clock.now());
  clock.advance(first.dueAt - clock.now() + 4000);
  expect((await look()).judgedAt).toBe(first.judgedAt);
  await mq.advance(1000, "releases");
  const second = (await readRelease(mq.broker.db, Number(id)))!;
  expect(second.judgedAt).toBe(clock.now());
  clock.advance(second.dueAt - clock.now() + 5000);
  expect((await look()).judgedAt).toBe(clock.now());
});

const FAILING = { ...SLOWLY, outcome: "dead", fail: (index: number) => index < 40 && "Unknown currency" } as const;

test("a hotfix that fixes nothing is not healthy, and one that does is", async () => {
  const topic = await mq.topicWith();
  await play(topic, 60, SLOWLY);
  const bad = await mark(topic, "1.1");
  await play(topic, 60, { ...FAILING, each: () => release(bad) });
  const useless = await mark(topic, "1.2");
  await play(topic, 60, FAILING);
  expect(await release(useless)).toMatchObject({
    verdict: "unknown",
    groups: [{ reasons: [{ kind: "failed_before", rate: 0.4, rateBefore: 0 }] }],
  });
  await play(topic, 60, SLOWLY);
  expect(await release(useless)).toMatchObject({ verdict: "healthy" });
});

test("a reason of dead letters ends when they stop, and keeps the figures of that time", async () => {
  const topic = await mq.topicWith();
  await play(topic, 60, SLOWLY);
  const id = await mark(topic);
  await play(topic, 30, { ...FAILING, each: () => release(id) });
  const until = new Date(clock.now()).toISOString();
  for (const seconds of [20, 200]) {
    await play(topic, seconds, { ...SLOWLY, each: () => release(id) });
    const reasons = (await release(id)).groups[0]?.reasons;
    expect(reasons?.find(({ kind }) => kind === "rejected")).toMatchObject({ until, count: 120, rate: 0.4 });
  }
});

test("retries that ran out under 0.1, whose figures name no reason, do not regress a release as rejections", async () => {
  const topic = await mq.topicWith({ maxRetries: 1, retryDelayMs: 15_000, jitter: 0 });
  await play(topic, 60, SLOWLY);
  await publishMany(mq, topic, 30);
  await mq.ack(await mq.pull(topic, "g"), "retry");
  await pass(10_000);
  const id = await mark(topic);
  await pass(10_000);
  await mq.ack(await mq.pull(topic, "g"), "retry");
  await play(topic, 30, SLOWLY);
  await asWrittenByFirstRelease(topic);
  expect((await mq.counts(topic, "g")).dead).toBe(30);
  expect(await release(id)).toMatchObject({ verdict: "healthy" });
});

test("deaths that were as common before it do not regress a release whose figures 0.1 wrote", async () => {
  const topic = await mq.topicWith();
  const letHalfExpire = async () => {
    for (let step = 0; step < 12; step++) {
      await mq.publish(topic, ...Array(100).fill({ data: "stale", ttlMs: 1000 }));
      await mq.advance(1000, "timers");
      await play(topic, 10, SLOWLY);
      await asWrittenByFirstRelease(topic);
    }
  };
  await letHalfExpire();
  const id = await mark(topic);
  await letHalfExpire();
  expect(await release(id)).toMatchObject({ verdict: "healthy" });
});

test("a release after which new messages are delayed is not healthy", async () => {
  const topic = await mq.topicWith();
  await play(topic, 60, SLOWLY);
  const id = await mark(topic);
  await play(topic, 10, SLOWLY);
  for (let step = 0; step < 12; step++) {
    await mq.publish(topic, ...Array(100).fill({ data: "x", delayMs: HOUR_MS }));
    await mq.pull(topic, "g");
    await pass(10_000);
  }
  expect(await release(id)).toMatchObject({
    verdict: "unknown",
    groups: [{ reasons: [{ kind: "put_off", outPerSecond: 0 }] }],
  });
});

test.each([
  [HOUR_MS, "unknown", [{ kind: "put_off" }]],
  [0, "healthy", []],
])("a release that hands half of the messages back for %i ms is %s", async (delayMs, verdict, reasons) => {
  const topic = await mq.topicWith();
  await play(topic, 60, SLOWLY);
  const id = await mark(topic);
  for (let step = 0; step < 12; step++) {
    await publishMany(mq, topic, 100);
    await mq.ack(await mq.pull(topic, "g", { max: 50 }), "release", { delayMs });
    await mq.ack(await mq.pull(topic, "g"));
    await pass(10_000);
  }
  expect(await release(id)).toMatchObject({ verdict, groups: [{ reasons }] });
});

test.each(["stock-1.8.0", "Stock (V1.8.0)", "库存服务1.8.0"])(
  "a late marker named %s compares with the time before its version",
  async (name) => {
    const topic = await mq.topicWith();
    await play(topic, 60, { ...SLOWLY, version: "1.7.0" });
    await play(topic, 40, { ...FAILING, version: "1.8.0" });
    const id = await mark(topic, name);
    await play(topic, 40, { ...FAILING, version: "1.8.0" });
    expect((await release(id)).groups).toMatchObject([
      { verdict: "regressed", before: { failureRate: 0 }, newErrors: [{ title: "Unknown currency" }] },
    ]);
  },
);

test.each(["1.8.1", "11.8", "0.1.8", "1.8-rc1", "1x8"])("the name %s does not hold the version 1.8", (name) => {
  expect(namesVersion(name, "1.8")).toBe(false);
});
