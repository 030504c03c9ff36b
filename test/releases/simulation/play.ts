import { bucketStart, FINEST_STEP_MS, LIVE_STEP_MS, rolledUpBefore } from "../../../broker/insight/steps.ts";
import { spanBefore, spansAfter, WATCH_MS } from "../../../broker/judging/bounds.ts";
import { between, historyOf } from "../../../broker/judging/history.ts";
import { findingOf } from "../../../broker/judging/symptom.ts";
import { type Baselines, baselinesOf, FOLDED_MS, type Watch, watchGroup } from "../../../broker/judging/watch.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { type Bucket, emptyBucket, type Span, UNROLLED } from "../../../db/insight/series.ts";
import { addEntry, addTotals } from "../../../db/insight/totals.ts";
import type { ActivityEntry } from "../../../domain/activity.ts";
import { SimulatedGroup } from "./group.ts";
import { Draws } from "./random.ts";
import { drawService, type Kind, ordinaryDay } from "./scenario.ts";

const POLL_SECONDS = 2;
/** A bad release that is not caught in this time counts as missed. */
const GIVE_UP_SECONDS = 600;

/** The table `series` of one group, in memory. */
class Series {
  private readonly steps = new Map<number, Bucket[]>([UNROLLED, FINEST_STEP_MS, MINUTE_MS].map((step) => [step, []]));

  fold(entry: ActivityEntry, releaseTimes: number[]) {
    addEntry(this.bucketAt(UNROLLED, bucketStart(entry.at, LIVE_STEP_MS, releaseTimes)), entry);
  }

  rollUp(now: number, releaseTimes: number[]) {
    const live = this.steps.get(UNROLLED)!;
    for (const bucket of live.splice(0, between(live, 0, rolledUpBefore(now)).length))
      for (const step of [FINEST_STEP_MS, MINUTE_MS])
        addTotals(this.bucketAt(step, bucketStart(bucket.at, step, releaseTimes)), bucket);
  }

  read(spans: Span[]) {
    const parts = spans.flatMap(({ step, from, to }) =>
      [step, UNROLLED].map((one) => between(this.steps.get(one)!, from, to)),
    );
    return ([] as Bucket[]).concat(...parts);
  }

  private bucketAt(step: number, at: number) {
    const buckets = this.steps.get(step)!;
    if (buckets.at(-1)?.at !== at) buckets.push(emptyBucket({ step, at, groupId: 1 }));
    return buckets.at(-1)!;
  }
}

export interface Outcome {
  /** Seconds from the onset to the first `regressed`, if there was one. */
  regressedAfter: number | null;
  /** The share of the answers that were `healthy`. */
  healthy: number;
  watch: Watch;
}

/** Plays one release through the broker's own judging, and asks for its verdict as `release check --wait` does. */
export function play(kind: Kind, rate: number, seed: number, isBad: boolean, seconds = WATCH_MS / 1000): Outcome {
  const draws = new Draws(seed, `${kind.name} ${rate}`);
  const service = drawService(rate, draws);
  const script = kind.play(service, draws);
  const [day, group, series] = [ordinaryDay(service, draws), new SimulatedGroup(service, draws), new Series()];
  const markedAt = 1.9e12 + draws.whole(0, 600_000);
  const releases = [...service.earlierMarkers, 0].map((t) => ({
    at: markedAt + t * 1000,
    name: `release at ${t}`,
    watch: undefined as Watch | undefined,
    baselines: undefined as Baselines | undefined,
  }));
  const [own, times] = [releases.at(-1)!, releases.map(({ at }) => at)];
  const end = Math.min(seconds, isBad ? service.onset + GIVE_UP_SECONDS : seconds);
  let [answers, healthy] = [0, 0];
  for (let t = -service.age; t < end; t++) {
    const moment = day(t);
    script(t, moment);
    const now = markedAt + (t + 1) * 1000 - 1;
    const entry = group.tick(t, moment, now - draws.whole(0, 999));
    if (entry) series.fold(entry, times);
    if (t % 10 === 0) series.rollUp(now, times);
    if (t % POLL_SECONDS !== 0) continue;
    const marked = releases.filter(({ at }) => at <= now);
    for (const release of marked.filter(({ watch }) => !watch?.over)) {
      const before = spanBefore(release.at, now);
      const after = spansAfter(release.at, release.watch?.judgedTo ?? release.at, now + 1, now);
      const history = historyOf(series.read(release.baselines ? after : [before, ...after]), {
        due: group.due,
        backlog: group.backlog,
      });
      const others = marked
        .filter((other) => other !== release)
        .map((other) => ({ ...other, regressed: other.watch?.regressedAt != null }));
      const createdAt = markedAt - service.age * 1000;
      const facts = {
        createdAt,
        lastPullAt: group.lastPullAt,
        paused: moment.paused,
        temporary: false,
        hold: null,
        titleOf: String,
      };
      const baselines = release.baselines ?? baselinesOf({ release, others, history, facts }, before);
      if (now >= release.at + FOLDED_MS) release.baselines = baselines;
      release.watch = watchGroup({ release, others, history, facts, baselines, now }, release.watch);
    }
    if (!own.watch) continue;
    answers++;
    healthy += Number(findingOf(own.watch.symptoms) === "healthy");
    if (own.watch.regressedAt !== null)
      return { regressedAfter: t + 1 - service.onset, healthy: healthy / answers, watch: own.watch };
  }
  return { regressedAfter: null, healthy: healthy / answers, watch: own.watch! };
}
