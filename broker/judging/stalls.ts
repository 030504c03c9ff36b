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
