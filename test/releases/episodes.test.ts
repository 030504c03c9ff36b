import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import { groupPath } from "../support/broker.ts";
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
