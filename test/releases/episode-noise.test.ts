import { expect, test } from "vitest";
import { type Episode, trackEpisodes } from "../../broker/judging/episodes.ts";
import { type Bucket, emptyBucket } from "../../db/insight/series.ts";
import { addCause } from "../../db/insight/totals.ts";
import { sized } from "../support/size.ts";
import { Draws } from "./simulation/random.ts";

/** Tracks a group whose causes fail at the given shares in each second. Also returns when each episode was first seen. */
function track(
  rate: number,
  seconds: number,
  sharesAt: (t: number) => Record<string, number>,
  releases: number[] = [],
) {
  const releaseTimes = releases.map((t) => 1e12 + t * 1000);
  const draws = new Draws(1, `${rate} ${seconds}`);
  const [buckets, episodes, seenAt]: [Bucket[], Episode[], number[]] = [[], [], []];
  for (let t = 0; t < seconds; t += 2) {
    const bucket = emptyBucket({ step: 0, at: 1e12 + t * 1000, groupId: 1 });
    bucket.succeeded = draws.poisson(2 * rate);
    for (const [cause, share] of Object.entries(sharesAt(t))) {
      const count = draws.binomial(bucket.succeeded, share);
      if (count > 0) addCause(bucket, cause, count, count);
      bucket.succeeded -= count;
      bucket.firstFailed = bucket.failed += count;
    }
    buckets.push(bucket);
    trackEpisodes(episodes, { buckets: buckets.slice(-300), releaseTimes }, bucket.at + 2000);
    if (episodes.length > seenAt.length) seenAt.push(t + 2);
  }
  return { episodes, seenAt, buckets };
}

test.each([0.2, 10, 1000])("at %d a second, failures that come by chance make no episode", (rate) => {
  expect(track(rate, sized(7200, 600), () => ({ old: 0.01, rare: 0.002 })).episodes).toEqual([]);
});

test.each([2, 10, 1000])("at %d a second, a rise from 4 to 52 percent is one episode, seen within 15 s", (rate) => {
  const { episodes, seenAt } = track(rate, 400, (t) => ({ old: 0.04, fresh: t >= 60 && t < 240 ? 0.5 : 0 }));
  expect(episodes).toMatchObject([{ recovered: true, causes: [{ fingerprint: "fresh" }] }]);
  expect(seenAt[0]).toBeLessThanOrEqual(75);
  const [{ startedAt, endedAt }] = episodes as [Episode];
  expect(Math.max(Math.abs(startedAt - 1e12 - 60_000), Math.abs(endedAt! - 1e12 - 240_000))).toBeLessThanOrEqual(6000);
});

test("an episode whose end is recognised minutes later counts no attempt after that end", () => {
  const { episodes, buckets } = track(0.2, 1500, (t) => ({ fresh: t >= 600 && t < 1000 ? 0.25 : 0 }));
  const [{ startedAt, endedAt, sums }] = episodes as [Episode];
  const during = buckets.filter(({ at }) => at >= startedAt && at < endedAt!);
  expect(sums.shares.attempts).toBe(during.reduce((sum, { succeeded, failed }) => sum + succeeded + failed, 0));
});

test.each([
  [0.6, 0.2],
  [0.5, 0.1],
])("a release that lowers the failures from %d to %d is no recovery", (before, after) => {
  for (let seconds = 300; seconds < 310; seconds++) {
    const sharesAt = (t: number) => ({ fresh: t < 60 ? 0 : t < 160 ? before : after });
    expect(track(10, seconds, sharesAt, [60, 160]).episodes).toMatchObject([{ endedAt: null }]);
  }
});
