import { Cron } from "croner";
import { SECOND_MS } from "./limits.ts";

export const CATCH_UPS = ["last", "all", "none"] as const;
export type CatchUp = (typeof CATCH_UPS)[number];

export interface Timing {
  cron: string;
  timeZone: string;
}

/**
 * On the days when clocks change, a pattern that names its hours and minutes fires once for each time that it names,
 * right after the gap if that time does not exist. One with `*` or a step there goes by elapsed time.
 */
const OPTIONS = { mode: "5-or-6-parts", fixedTimeRule: "no-wildcard", sloppyRanges: true } as const;

/** The times of one cron pattern, in epoch milliseconds. */
export class Ticks {
  readonly #cron: Cron;

  /** Throws if the pattern cannot be read. */
  constructor({ cron, timeZone }: Timing) {
    // The library would take text with a colon for a single date.
    if (cron.includes(":")) throw new TypeError("it is a time, not a cron pattern");
    this.#cron = new Cron(cron, { ...OPTIONS, timezone: timeZone });
  }

  /** Null if there is none, as for February 30. */
  after(time: number): number | null {
    return this.#cron.nextRun(new Date(time))?.getTime() ?? null;
  }

  /** The last tick before `end`, where `first` is known to be one before it. It bisects, as millions may lie between. */
  lastBefore(first: number, end: number): number {
    let last = first;
    for (let noneAfter = end; noneAfter - last >= SECOND_MS; ) {
      const middle = Math.floor((last + noneAfter) / 2);
      const tick = this.after(middle);
      if (tick !== null && tick < end) last = tick;
      else noneAfter = middle;
    }
    return last;
  }
}

export interface DueTicks {
  /** To publish now, oldest first. */
  due: number[];
  nextAt: number | null;
}

/** What a schedule publishes at `now`, up to `most` ticks. Those before `missedBefore` go by its `catchUp`. */
export function dueTicks(
  schedule: Timing & { catchUp: CatchUp; nextAt: number | null },
  { now, missedBefore, most }: { now: number; missedBefore: number; most: number },
): DueTicks {
  const ticks = new Ticks(schedule);
  let { nextAt } = schedule;
  if (nextAt !== null && nextAt < missedBefore && schedule.catchUp !== "all") {
    const lastMissed = ticks.lastBefore(nextAt, missedBefore);
    nextAt = schedule.catchUp === "last" ? lastMissed : ticks.after(lastMissed);
  }
  const due: number[] = [];
  for (; nextAt !== null && nextAt <= now && due.length < most; nextAt = ticks.after(nextAt)) due.push(nextAt);
  return { due, nextAt };
}
