import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { groupPath } from "../support/broker.ts";
import { publishMany } from "../support/traffic.ts";
import { watchedBroker } from "./support.ts";

const { mq, clock, pass, play, mark, release, attention, episodes } = watchedBroker();

const iso = () => new Date(clock.now()).toISOString();
const STEP = { count: 102, stepSeconds: 10 };

test("of three releases, each bad one has its own episode, with its own error, version and earlier rate", async () => {
  const topic = await mq.topicWith();
  await play(topic, 20, { ...STEP, version: "1.0" });
  const [startedAt, bad] = [iso(), await mark(topic, "1.1")];
  await play(topic, 30, { ...STEP, version: "1.1", fail: (n) => n % 3 === 0 && "TypeError: no sku" });
  const [recoveredAt, fix] = [iso(), await mark(topic, "1.2")];
  await play(topic, 20, { ...STEP, version: "1.2" });
  expect(await attention(topic)).toEqual([]);
  const [since, worse] = [iso(), await mark(topic, "1.3")];
  await play(topic, 10, { ...STEP, version: "1.3", fail: (n) => n % 2 === 0 && "RangeError: no zip", outcome: "dead" });

  const [present, past] = await episodes(`topic=${topic}`);
  expect(await attention(topic)).toMatchObject([
    {
      episodeId: present!.id,
      since,
      failureRate: 0.5,
      failureRateBefore: 0,
      release: { id: worse },
      version: "1.3",
      error: { title: "RangeError: no zip" },
    },
  ]);
  expect(present).toMatchObject({ endedAt: null, dead: 51, fixedBy: null });
  expect(past).toMatchObject({
    startedAt,
    recoveredAt,
    failures: 102,
    peak: { failureRate: 1 / 3 },
    causes: [{ title: "TypeError: no sku", failures: 102, rateBefore: 0 }],
    release: { id: bad },
    version: "1.1",
    fixedBy: { id: fix },
  });
  const verdicts = [];
  for (const id of [bad, fix, worse]) verdicts.push((await release(id)).verdict);
  expect(verdicts).toEqual(["regressed", "healthy", "regressed"]);

  const { nextCursor } = await mq.get(`/episodes?topic=${topic}&limit=1`);
  expect(await episodes(`topic=${topic}&cursor=${nextCursor}`)).toEqual([past]);
  expect(await episodes(`topic=${topic}&to=${recoveredAt}`)).toEqual([past]);
  expect(await episodes(`topic=${topic}&open=true`)).toEqual([present]);
});

test("a new error that takes a group from 4% to 52% shows in its first step, by name", async () => {
  const topic = await mq.topicWith();
  await play(topic, 40, { count: 100, stepSeconds: 10, fail: (n) => n < 4 && "Error: old" });
  expect(await attention(topic)).toEqual([]);
  await play(topic, 5, { fail: (n) => (n < 2 ? "Error: old" : n < 26 && "Error: new") });
  expect(await attention(topic)).toMatchObject([
    { failureRate: 0.52, failureRateBefore: 0.04, error: { title: "Error: new" } },
  ]);
});

test("other trouble on top of a rate that was always high is an episode of its own", async () => {
  const topic = await mq.topicWith();
  await play(topic, 30, { ...STEP, fail: (n) => n % 6 === 0 && "Error: old" });
  expect(await attention(topic)).toMatchObject([{ failureRateBefore: null, error: { title: "Error: old" } }]);
  await play(topic, 10, { ...STEP, fail: (n) => (n % 6 === 0 ? "Error: old" : n % 6 < 3 && "Error: new") });
  expect(await episodes(`topic=${topic}`)).toMatchObject([
    { endedAt: null, failureRateBefore: 1 / 6, causes: [{ title: "Error: new" }] },
    { endedAt: expect.any(String), recoveredAt: null },
  ]);
});

test("each range from 6 hours to 30 days shows aged traffic and episodes at their own times", async () => {
  const topic = await mq.topicWith();
  const ages = [20 * DAY_MS, 4 * DAY_MS, 15 * HOUR_MS, 4 * HOUR_MS];
  const end = clock.now() + ages[0]!;
  for (const age of [...ages, 0]) {
    await pass(end - age - clock.now());
    await mq.broker.upkeep.run("prune-charts");
    if (age === 0) break;
    for (const failing of [0, 50, 0])
      await play(topic, 20, { count: 100, stepSeconds: 20, fail: (n) => n < failing && "Error: no" });
  }
  for (const [index, lastMs] of [30 * DAY_MS, 7 * DAY_MS, DAY_MS, 6 * HOUR_MS].entries()) {
    const { points, stepMs } = await mq.get(`${groupPath(topic, "g")}/series?lastMs=${lastMs}`);
    const shown = ages.slice(index).map((age) => end - age);
    const busy = points.filter(({ attempts }: any) => attempts > 0);
    expect(busy.map(({ at }: any) => Date.parse(at))).toEqual(shown.map((at) => at - (at % stepMs)));
    expect(busy).toMatchObject(shown.map(() => ({ attempts: 300, failed: 50 })));
    const starts = (await episodes(`topic=${topic}&lastMs=${lastMs}`)).map(({ startedAt }) => Date.parse(startedAt));
    expect(starts.reverse()).toEqual(shown.map((at) => at + 20_000));
  }
});

const DYING = { fail: () => "Error: boom", outcome: "dead" } as const;

test("a burst in the middle of a step keeps its figures when the step is rolled up", async () => {
  const topic = await mq.topicWith();
  await play(topic, 60, STEP);
  await play(topic, 4, { count: 7, stepSeconds: 4 });
  await play(topic, 2, { ...DYING, count: 25, stepSeconds: 2 });
  for (let minutes = 0; minutes < 8; minutes++) {
    expect(await episodes(`topic=${topic}`)).toMatchObject([
      { failures: 25, dead: 25, failureRate: 1, causes: [{ title: "Error: boom", failures: 25 }] },
    ]);
    for (let step = 0; step < 3; step++) await pass(20_000);
  }
  const [{ startedAt, endedAt }] = (await episodes(`topic=${topic}`)) as any[];
  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBe(2000);
});

test("an episode lasts while its retries fail, though no new message comes", async () => {
  const topic = await mq.topicWith({ maxRetries: 7 });
  await play(topic, 60, STEP);
  await publishMany(mq, topic, 30);
  for (let attempt = 1; attempt <= 8; attempt++) {
    await mq.ack(await mq.pull(topic, "g"), "retry", { error: "Error: boom", delayMs: MINUTE_MS });
    for (let step = 0; step < 2; step++) await pass(30_000);
    expect(await episodes(`topic=${topic}`)).toMatchObject([{ endedAt: null, failures: 30 * attempt }]);
  }
  for (let step = 0; step < 10; step++) await pass(30_000);
  expect(await episodes(`topic=${topic}`)).toMatchObject([{ endedAt: expect.any(String), failures: 240, dead: 30 }]);
});

test.each([10, 60])("an open episode keeps its figures through %i minutes without tracking", async (minutes) => {
  const topic = await mq.topicWith();
  await play(topic, 70, STEP);
  await play(topic, 120, { ...DYING, count: 20, stepSeconds: 10 });
  await pass(minutes * MINUTE_MS);
  const [{ startedAt, endedAt, ...episode }] = (await episodes(`topic=${topic}`)) as any[];
  expect(episode).toMatchObject({ failures: 240, dead: 240 });
  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeGreaterThan(110_000);
});

test("an episode whose start is known only to the minute is blamed on a release within that minute", async () => {
  const topic = await mq.topicWith();
  const QUIET = { count: 20, stepSeconds: 10 };
  await play(topic, 900, { count: 120, stepSeconds: 60 });
  await play(topic, 10, QUIET);
  const id = await mark(topic);
  for (let step = 0; step < 100; step++)
    await play(topic, 10, { ...QUIET, fail: (n) => n === 0 && step % 4 === 0 && "Error: rare", outcome: "dead" });
  expect(await episodes(`topic=${topic}`)).toMatchObject([{ release: { id } }]);
});
