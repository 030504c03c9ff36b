import type { VersionFigures } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import type { Histogram, Totals } from "../../db/insight/totals.ts";
import { binDuration } from "../../domain/activity.ts";

export type Outcomes = Pick<Totals, "succeeded" | "failed">;

export function attemptsOf({ succeeded, failed }: Outcomes): number {
  return succeeded + failed;
}

/** A count as a share of the attempts; null without any. */
export function shareOf(count: number, outcomes: Outcomes): number | null {
  return attemptsOf(outcomes) > 0 ? count / attemptsOf(outcomes) : null;
}

export function failureRate(outcomes: Outcomes): number {
  return shareOf(outcomes.failed, outcomes) ?? 0;
}

export function countOf(histogram: Histogram, fromBin = 0): number {
  let count = 0;
  for (let bin = fromBin; bin < histogram.length; bin++) count += histogram[bin] ?? 0;
  return count;
}

/** The time that this share of a histogram's counts stayed within. */
export function percentileMs(histogram: Histogram, share: number): number | null {
  let left = share * countOf(histogram);
  for (let bin = 0; bin < histogram.length; bin++) {
    left -= histogram[bin] ?? 0;
    if (histogram[bin] && left <= 1e-9) return binDuration(bin);
  }
  return null;
}

/** The newest version first. */
export function versionFigures({ versions }: Totals): VersionFigures[] {
  return [...versions]
    .sort(([, a], [, b]) => a.firstAt - b.firstAt)
    .reverse()
    .map(([version, { attempts, failed, firstAt, lastAt }]) => ({
      version,
      attempts,
      failed,
      failureRate: attempts > 0 ? failed / attempts : 0,
      firstSeenAt: isoTime(firstAt),
      lastSeenAt: isoTime(lastAt),
    }));
}
