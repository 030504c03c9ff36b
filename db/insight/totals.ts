import { DEAD_REASONS } from "../../contract/states.ts";
import type { ActivityEntry } from "../../domain/activity.ts";

/** These have a column each. `growth` is the change in the backlog, whose past level is the present one less that. */
export const COUNTERS = ["published", "succeeded", "failed", "retries", "died", "growth"] as const;
export type Counters = Record<(typeof COUNTERS)[number], number>;

/** These are in a row's `detail`. `firstFailed` counts first attempts that a consumer answered with a failure. */
export const DETAIL_COUNTERS = ["dueGrowth", "firstFailed", "lost", "released", "redriven", ...DEAD_REASONS] as const;

export interface VersionTotals {
  attempts: number;
  failed: number;
  /** When its first and its last attempt ended. */
  firstAt: number;
  lastAt: number;
}

export interface CauseTotals {
  failed: number;
  firstFailed: number;
}

/** Attempts that one consumer never answered. */
export interface Loss {
  consumer: string | null;
  version: string | null;
  count: number;
}

/** Counts by `durationBin`, with holes. */
export type Histogram = number[];

/** What happened in some time. `Activity` explains the fields. Totals add up in any order. */
export interface Totals extends Counters, Record<(typeof DETAIL_COUNTERS)[number], number> {
  /** Infinity and 0 if no consumer answered. */
  firstAnswerAt: number;
  lastAnswerAt: number;
  durations: Histogram;
  waits: Histogram;
  versions: Map<string | null, VersionTotals>;
  /** By fingerprint. A row keeps only the commonest. */
  causes: Map<string, CauseTotals>;
  losses: Loss[];
}

export function emptyTotals(): Totals {
  return {
    published: 0,
    succeeded: 0,
    failed: 0,
    retries: 0,
    died: 0,
    growth: 0,
    dueGrowth: 0,
    firstFailed: 0,
    lost: 0,
    released: 0,
    redriven: 0,
    exhausted: 0,
    rejected: 0,
    expired: 0,
    overflow: 0,
    firstAnswerAt: Number.POSITIVE_INFINITY,
    lastAnswerAt: 0,
    durations: [],
    waits: [],
    versions: new Map(),
    causes: new Map(),
    losses: [],
  };
}

export function addToBin(histogram: Histogram, bin: number, count: number): void {
  histogram[bin] = (histogram[bin] ?? 0) + count;
}

export function addHistogram(sum: Histogram, part: Histogram): Histogram {
  for (let bin = part.length - 1; bin >= 0; bin--) {
    const count = part[bin];
    if (count) addToBin(sum, bin, count);
  }
  return sum;
}

export function addVersion({ versions }: Totals, version: string | null, more: VersionTotals): void {
  const known = versions.get(version) ?? { ...more, attempts: 0, failed: 0 };
  known.attempts += more.attempts;
  known.failed += more.failed;
  known.firstAt = Math.min(known.firstAt, more.firstAt);
  known.lastAt = Math.max(known.lastAt, more.lastAt);
  versions.set(version, known);
}

export function addCause({ causes }: Totals, fingerprint: string, failed: number, firstFailed: number): void {
  const known = causes.get(fingerprint);
  causes.set(fingerprint, {
    failed: failed + (known?.failed ?? 0),
    firstFailed: firstFailed + (known?.firstFailed ?? 0),
  });
}

const MOST_LOSSES = 8;

export function addLoss({ losses }: Totals, loss: Loss): void {
  const known = losses.find(({ consumer, version }) => consumer === loss.consumer && version === loss.version);
  if (known) known.count += loss.count;
  else if (losses.length < MOST_LOSSES) losses.push({ ...loss });
}

export function addAnswerTimes(sum: Totals, firstAt: number, lastAt: number): void {
  sum.firstAnswerAt = Math.min(sum.firstAnswerAt, firstAt);
  sum.lastAnswerAt = Math.max(sum.lastAnswerAt, lastAt);
}

export function addEntry(sum: Totals, { at, growth, activity }: ActivityEntry): void {
  sum.growth += growth;
  for (const name of ["published", "died", "dueGrowth", "released", "redriven"] as const)
    sum[name] += activity[name] ?? 0;
  if (activity.deaths) for (const reason of DEAD_REASONS) sum[reason] += activity.deaths[reason] ?? 0;
  for (const { consumer, version, succeeded, failed, retries, lost = 0 } of activity.attempts ?? []) {
    sum.succeeded += succeeded;
    sum.failed += failed;
    sum.retries += retries;
    sum.lost += lost;
    addVersion(sum, version, { attempts: succeeded + failed, failed, firstAt: at, lastAt: at });
    if (lost > 0) addLoss(sum, { consumer, version, count: lost });
    if (succeeded + failed > lost) addAnswerTimes(sum, at, at);
  }
  for (const name of ["durations", "waits"] as const)
    for (const [bin, count] of Object.entries(activity[name] ?? {})) addToBin(sum[name], Number(bin), count);
  for (const [fingerprint, { failures, firstFailures = 0 }] of Object.entries(activity.errors ?? {})) {
    if (failures > 0) addCause(sum, fingerprint, failures, firstFailures);
    sum.firstFailed += firstFailures;
  }
}

export function addTotals<Sum extends Totals>(sum: Sum, part: Totals): Sum {
  for (const name of COUNTERS) sum[name] += part[name];
  for (const name of DETAIL_COUNTERS) sum[name] += part[name];
  addAnswerTimes(sum, part.firstAnswerAt, part.lastAnswerAt);
  addHistogram(sum.durations, part.durations);
  addHistogram(sum.waits, part.waits);
  for (const [name, version] of part.versions) addVersion(sum, name, version);
  for (const [fingerprint, { failed, firstFailed }] of part.causes) addCause(sum, fingerprint, failed, firstFailed);
  for (const loss of part.losses) addLoss(sum, loss);
  return sum;
}

export function sumOf(parts: readonly Totals[]): Totals {
  return parts.reduce(addTotals, emptyTotals());
}
