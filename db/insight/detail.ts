import { DEAD_REASONS } from "../../contract/states.ts";
import {
  addAnswerTimes,
  addCause,
  addLoss,
  addToBin,
  addVersion,
  DETAIL_COUNTERS,
  type Histogram,
  type Totals,
} from "./totals.ts";

/** Older rows lack the times. */
type Versions = [name: string | null, attempts: number, failed: number, first?: number, last?: number][];

/** The `detail` column of `series`. Histograms are flat lists of bin and count, and times count from the row's own. */
type Detail = [
  counters: number[],
  answerTimes: [first: number, last: number] | null,
  durations: number[],
  waits: number[],
  versions: Versions,
  causes: [fingerprint: string, failed: number, firstFailed: number][],
  losses: [consumer: string | null, version: string | null, count: number][],
];

/** As version 0.1 wrote it. */
type FormerDetail = [durations: [number, number][], versions: Versions];

/** With these limits a detail fits its column, whatever the names are. */
const MOST_VERSIONS = 20;
const MOST_CAUSES = 30;

function flattened(histogram: Histogram): number[] {
  return histogram.flatMap((count, bin) => [bin, count]);
}

function addFlattened(histogram: Histogram, pairs: readonly number[]): void {
  for (let index = pairs.length - 2; index >= 0; index -= 2)
    addToBin(histogram, pairs[index] ?? 0, pairs[index + 1] ?? 0);
}

export function detailOf(totals: Totals, at: number): string {
  const versions = [...totals.versions].sort(([, a], [, b]) => b.attempts - a.attempts).slice(0, MOST_VERSIONS);
  const causes = [...totals.causes].sort(([, a], [, b]) => b.failed - a.failed).slice(0, MOST_CAUSES);
  const detail: Detail = [
    DETAIL_COUNTERS.map((name) => totals[name]),
    totals.lastAnswerAt > 0 ? [totals.firstAnswerAt - at, totals.lastAnswerAt - at] : null,
    flattened(totals.durations),
    flattened(totals.waits),
    versions.map(([name, { attempts, failed, firstAt, lastAt }]) => [
      name,
      attempts,
      failed,
      firstAt - at,
      lastAt - at,
    ]),
    causes.map(([fingerprint, { failed, firstFailed }]) => [fingerprint, failed, firstFailed]),
    totals.losses.map(({ consumer, version, count }) => [consumer, version, count]),
  ];
  return JSON.stringify(detail);
}

/** Estimates what the former detail lacks from the row's counters, so that it can still serve as a baseline. */
function upgraded([durations, versions]: FormerDetail, { succeeded, failed, retries, died, growth }: Totals): Detail {
  const attempts = succeeded + failed;
  const firstFailed = attempts > 0 ? Math.round((failed * (attempts - retries)) / attempts) : 0;
  const estimates: Partial<Totals> = { dueGrowth: growth, firstFailed };
  for (const reason of DEAD_REASONS) estimates[reason] = died;
  const counters = DETAIL_COUNTERS.map((name) => estimates[name] ?? 0);
  return [counters, attempts > 0 ? [0, 0] : null, durations.flat(), [], versions, [], []];
}

/** Adds a row's detail to totals that hold that row's counters. */
export function addDetail(totals: Totals, text: string, at: number): void {
  const stored = JSON.parse(text) as Detail | FormerDetail;
  const [counters, answerTimes, durations, waits, versions, causes, losses] =
    stored.length === 2 ? upgraded(stored, totals) : stored;
  for (const [index, name] of DETAIL_COUNTERS.entries()) totals[name] += counters[index] ?? 0;
  if (answerTimes) addAnswerTimes(totals, at + answerTimes[0], at + answerTimes[1]);
  addFlattened(totals.durations, durations);
  addFlattened(totals.waits, waits);
  for (const [name, attempts, failed, first = 0, last = 0] of versions)
    addVersion(totals, name, { attempts, failed, firstAt: at + first, lastAt: at + last });
  for (const cause of causes) addCause(totals, ...cause);
  for (const [consumer, version, count] of losses) addLoss(totals, { consumer, version, count });
}
