import { SECOND_MS } from "../../contract/limits.ts";
import type { Bucket } from "../../db/insight/series.ts";
import type { Loss } from "../../db/insight/totals.ts";
import { attemptsOf, sumBy } from "../insight/rates.ts";
import { between, type History, levelsAt } from "./history.ts";

/** A time in which work was due and no attempt was answered. */
export interface Stall {
  from: number;
  to: number;
}

/** Oldest first. If one is still going on, it is the last, and ends at `to`. */
export function stallsIn(history: History, from: number, to: number): Stall[] {
  const stalls: Stall[] = [];
  let since = levelsAt(history, from).due > 0 ? from : undefined;
  for (const { at, due, dueGrowth, firstAnswerAt, lastAnswerAt } of between(history.buckets, from, to)) {
    const answered = lastAnswerAt > 0;
    if (answered && since !== undefined) stalls.push({ from: since, to: firstAnswerAt });
    if (due + dueGrowth <= 0) since = undefined;
    else since = answered ? lastAnswerAt : (since ?? at);
  }
  if (since !== undefined) stalls.push({ from: since, to });
  return stalls;
}

/** The leases of a killed consumer run out within about this time of each other. */
const LOSS_SPREAD_MS = 10 * SECOND_MS;
/** An event stands out if it lost this many times what the usual rate gives. */
const UNUSUAL = 4;

/** Leases that were lost together. However many they are, they count once. */
export interface LossEvent {
  at: number;
  count: number;
}

export interface LossHabit {
  /** The usual share of attempts that get no answer. */
  rate: number;
  /** How long a consumer may hold a delivery, which spreads its lost leases out. */
  handlerMs: number;
}

/** The unusual events among the losses that `matches` picks. */
export function lossEventsIn(
  buckets: readonly Bucket[],
  { rate, handlerMs }: LossHabit,
  matches: (loss: Loss) => boolean = () => true,
): LossEvent[] {
  const spreadMs = LOSS_SPREAD_MS + handlerMs;
  const events: LossEvent[] = [];
  for (const { at, losses } of buckets) {
    const count = losses.length > 0 ? sumBy(losses.filter(matches), (loss) => loss.count) : 0;
    if (count === 0) continue;
    const last = events.at(-1);
    if (last && at - last.at < spreadMs) last.count += count;
    else events.push({ at, count });
  }
  return events.filter(
    ({ at, count }) => count > UNUSUAL * rate * sumBy(between(buckets, at, at + spreadMs), attemptsOf),
  );
}
