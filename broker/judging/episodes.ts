import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { attemptsOf } from "../insight/rates.ts";
import { FINEST_STEP_MS, floorTo } from "../insight/steps.ts";
import { between, stepsBack, widthOf } from "./history.ts";
import { pointsOf, shownShare } from "./measures.ts";
import { blamedVersion, findOnset, HIGH_RATE, measureOf, type Onset, PRESENT_MS, type Watched } from "./onset.ts";
import { findRecovery, sinceLastFall } from "./rise.ts";
import { type CauseShares, causeSharesOf, type RisenCause, risenCauses } from "./risen-causes.ts";
import { rateOf } from "./statistics.ts";
import { ENOUGH_ATTEMPTS } from "./symptom.ts";

const RECOVERY_EVIDENCE = 8;
const RECOVERED_FOR_MS = 10 * SECOND_MS;
/** The same trouble, back within this time, continues its episode. */
const RELAPSE_MS = MINUTE_MS;
/** A rate over fewer attempts is too noisy to call the peak or the present rate. */
const STEP_ATTEMPTS = 200;

/** A time in which a group failed more than usual. It is stored as JSON. */
export interface Episode {
  startedAt: number;
  /** The width of the bucket in which its start was found, if that is a minute or more. */
  startWithinMs?: number;
  endedAt: number | null;
  /** When it last had a failure, as far as is known. The buckets that tell it are not read for ever. */
  failedUntil?: number;
  /** It ended because attempts succeeded again, not because work stopped or other trouble took over. */
  recovered: boolean;
  watched: Watched;
  /** Of the watched measure: the rate to which it must return. */
  usualRate: number;
  /** It has a start of its own, so a release may be to blame. */
  sudden: boolean;
  before: CauseShares;
  rateBefore: number | null;
  /** Now, or at the end, which covers only the time since the last rise within the episode. */
  rate: number;
  lastRiseAt: number;
  peak: { at: number; rate: number } | null;
  version: string | null;
  /** The most telling first, by the same time as `rate`. */
  causes: RisenCause[];
  /** Sums until `to`, which stays behind any end that may yet be found, and sums until now. */
  settledSums: Sums & { to: number };
  sums: Sums;
  trackedTo: number;
}

interface Sums {
  shares: CauseShares;
  failed: number;
  died: number;
}

/** One group's recent past. All lists are oldest first. */
export interface EpisodeInput {
  buckets: readonly Bucket[];
  releaseTimes: readonly number[];
}

function withBuckets(sums: Sums, buckets: readonly Bucket[]): Sums {
  return {
    shares: causeSharesOf(buckets, sums.shares),
    failed: sums.failed + sumBy(buckets, ({ failed }) => failed),
    died: sums.died + sumBy(buckets, ({ died }) => died),
  };
}

function negated({ shares, failed, died }: Sums): Sums {
  const causes = Object.fromEntries(Object.entries(shares.failed).map(([cause, count]) => [cause, -count]));
  return { shares: { attempts: -shares.attempts, failed: causes }, failed: -failed, died: -died };
}

/** From when on an episode needs its group's buckets in the finest step. */
export function detailedFrom(now: number): number {
  return floorTo(now - PRESENT_MS - MINUTE_MS, MINUTE_MS);
}

/** Brings an episode's figures up to `to`. */
function measure(episode: Episode, { buckets }: EpisodeInput, to: number): void {
  const settledTo = Math.max(floorTo(to - PRESENT_MS, FINEST_STEP_MS), episode.settledSums.to);
  const settled = withBuckets(episode.settledSums, between(buckets, episode.settledSums.to, settledTo));
  episode.settledSums = { ...settled, to: settledTo };
  episode.sums = withBuckets(settled, between(buckets, settledTo, to));
  const latest = between(buckets, episode.lastRiseAt, to);
  for (const step of stepsBack(latest, FINEST_STEP_MS, STEP_ATTEMPTS, attemptsOf)) {
    const rate = rateOf(shownShare(step));
    if (rate > (episode.peak?.rate ?? 0)) episode.peak = { at: step[0]?.at ?? to, rate };
  }
  const [present = latest] = stepsBack(latest, MINUTE_MS, STEP_ATTEMPTS, attemptsOf);
  const causes = risenCauses(episode.before, causeSharesOf(present));
  if (causes.length > 0) [episode.rate, episode.causes] = [rateOf(shownShare(present)), causes];
  // Figures that 0.1 wrote have no causes.
  else if (episode.causes.length === 0) episode.rate = Math.max(episode.rate, rateOf(shownShare(present)));
  episode.trackedTo = to;
}

function begin(
  { at, watched, rise }: Onset,
  before: readonly Bucket[],
  sudden: boolean,
  input: EpisodeInput,
  now: number,
): Episode {
  // The sums begin with the whole step, as its small buckets will become one. What it held before the start is taken off.
  const stepAt = floorTo(at, FINEST_STEP_MS);
  const sums = negated(
    withBuckets({ shares: causeSharesOf([]), failed: 0, died: 0 }, between(input.buckets, stepAt, at)),
  );
  const width = Math.max(0, ...between(input.buckets, at, at + 1).map(widthOf));
  const episode: Episode = {
    startedAt: at,
    startWithinMs: width > FINEST_STEP_MS ? width : undefined,
    endedAt: null,
    failedUntil: endOf({ at, ms: width }),
    recovered: false,
    watched,
    usualRate: rise ? rateOf(rise.before) : HIGH_RATE / 2,
    sudden,
    before: causeSharesOf(rise ? before : []),
    rateBefore: rise ? rateOf(shownShare(before)) : null,
    rate: 0,
    lastRiseAt: at,
    peak: null,
    version: blamedVersion(before, between(input.buckets, at, now), at),
    causes: [],
    settledSums: { ...sums, to: stepAt },
    sums,
    trackedTo: now,
  };
  measure(episode, input, now);
  return episode;
}

function finish(episode: Episode, input: EpisodeInput, at: number, recovered: boolean): void {
  measure(episode, input, at);
  Object.assign(episode, { endedAt: at, recovered });
}

function hasReleaseBetween({ releaseTimes }: EpisodeInput, from: number, to: number): boolean {
  return releaseTimes.some((at) => at > from && at <= to);
}

function openOne(episodes: Episode[], input: EpisodeInput, now: number): void {
  const last = episodes.at(-1);
  const from = last?.endedAt ?? 0;
  const isCalm = (bucket: Bucket): boolean =>
    episodes.every(
      ({ startedAt, endedAt }) => bucket.at + widthOf(bucket) <= startedAt || bucket.at >= (endedAt ?? now),
    );
  const known = between(input.buckets, 0, from).filter(isCalm);
  const onset = findOnset(between(input.buckets, from, now), known, input.releaseTimes, now);
  if (!onset) return;
  const sinceLast = between(input.buckets, from, onset.at);
  const before = sumBy(sinceLast, attemptsOf) >= ENOUGH_ATTEMPTS ? sinceLast : [...known, ...sinceLast];
  const isFirstWork = !last && sumBy(before, attemptsOf) < ENOUGH_ATTEMPTS;
  const next = begin(onset, before, onset.rise !== null || isFirstWork, input, now);
  const sameCause = last?.causes[0]?.fingerprint === next.causes[0]?.fingerprint;
  if (last && sameCause && onset.at - from < RELAPSE_MS && !hasReleaseBetween(input, from, onset.at)) {
    Object.assign(last, { endedAt: null, recovered: false });
    measure(last, input, now);
  } else episodes.push(next);
}

/** Of a wide bucket, only the start is sure. */
function endOf({ at, ms }: { at: number; ms: number }): number {
  return at + Math.min(ms, FINEST_STEP_MS);
}

/** Ends an episode if its rate is back, or if nothing has failed for a long time. */
function endIfOver(episode: Episode, input: EpisodeInput, now: number): boolean {
  const watched = measureOf(episode.watched);
  const points = pointsOf(watched, between(input.buckets, episode.startedAt, now));
  const latest = sinceLastFall(watched, points, episode.usualRate, RECOVERY_EVIDENCE);
  const [clean] = findRecovery(watched, latest, episode.usualRate, RECOVERY_EVIDENCE) ?? [];
  const lastFailing = points.findLast(({ at, hits }) => hits > 0 && at < (clean?.at ?? now));
  let failedUntil = lastFailing ? endOf(lastFailing) : episode.startedAt;
  // What follows another release is no longer this one's.
  const isCutShort = clean && input.releaseTimes.includes(now) && hasReleaseBetween(input, episode.startedAt, clean.at);
  if (clean && (now - failedUntil >= RECOVERED_FOR_MS || isCutShort)) {
    finish(episode, input, clean.at, true);
    return true;
  }
  // While no new message is tried, it lasts as long as the retries fail.
  if (!points.some(({ at }) => at >= failedUntil)) {
    const retried = between(input.buckets, failedUntil, now).findLast(({ failed }) => failed > 0);
    if (retried) failedUntil = endOf({ at: retried.at, ms: widthOf(retried) });
  }
  failedUntil = episode.failedUntil = Math.max(failedUntil, episode.failedUntil ?? 0);
  if (now - failedUntil < PRESENT_MS) return false;
  const next = points.find(({ at }) => at >= failedUntil);
  finish(episode, input, next?.at ?? failedUntil, next !== undefined);
  return true;
}

/** A further rise is a new episode if a release or another cause brought it. Otherwise the same trouble got worse. */
function followOne(episodes: Episode[], episode: Episode, input: EpisodeInput, now: number): void {
  if (endIfOver(episode, input, now)) return;
  const onset = findOnset(between(input.buckets, episode.lastRiseAt, now), [], input.releaseTimes, now);
  if (onset?.rise && rateOf(onset.rise.after) - rateOf(onset.rise.before) >= episode.rate / 10) {
    const next = begin(onset, between(input.buckets, episode.lastRiseAt, onset.at), true, input, now);
    const isKnown = episode.causes.some(({ fingerprint }) => fingerprint === next.causes[0]?.fingerprint);
    const isFresh = onset.at - episode.startedAt < RECOVERED_FOR_MS && episode.rateBefore !== null;
    if (hasReleaseBetween(input, episode.startedAt, onset.at) || episode.rateBefore === null || !(isKnown || isFresh)) {
      finish(episode, input, onset.at, false);
      episodes.push(next);
      return;
    }
    episode.lastRiseAt = onset.at;
  }
  measure(episode, input, now);
  if (now - episode.startedAt < PRESENT_MS && episode.version === null)
    episode.version = blamedVersion(
      between(input.buckets, 0, episode.startedAt),
      between(input.buckets, episode.startedAt, now),
      episode.startedAt,
    );
}

/** Brings a group's latest episodes up to date in place, and appends any that began. `now` is excluded. */
export function trackEpisodes(episodes: Episode[], input: EpisodeInput, now: number): void {
  const latest = episodes.at(-1);
  // After a break in the tracking, the buckets that are still to be settled may no longer be read.
  if (latest && latest.settledSums.to < detailedFrom(now))
    latest.settledSums = { ...latest.sums, to: latest.trackedTo };
  const from = Math.max(latest?.trackedTo ?? 0, now - PRESENT_MS);
  // Looking at each release too keeps those apart that followed each other faster than the looks.
  for (const at of [...input.releaseTimes.filter((time) => time > from && time < now), now]) {
    const last = episodes.at(-1);
    if (last?.endedAt === null) followOne(episodes, last, input, at);
    else openOne(episodes, input, at);
  }
}
