import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { sumBy } from "../../contract/lists.ts";
import type { Bucket } from "../../db/insight/series.ts";
import type { Loss } from "../../db/insight/totals.ts";
import { attemptsOf } from "../insight/rates.ts";
import { FINEST_STEP_MS } from "../insight/steps.ts";
import { between, inSteps } from "./history.ts";
import { quantile, rateOf } from "./statistics.ts";

/** The leases of a killed consumer run out within about this time of each other. */
const LOSS_SPREAD_MS = 10 * SECOND_MS;
/** An event stands out if it lost this many times what the usual rate gives. */
const UNUSUAL = 4;
/** A deploy kills each old instance once, so trouble is the same suspect losing leases this often. */
const TOO_MANY_EVENTS = { version: 3, consumer: 4, unnamed: 12 };
/** A handler that hangs loses leases all the time, where a kill loses them in one moment. */
const TOO_MANY_MOMENTS = 18;

/** Leases that were lost together. However many they are, they count once. */
export interface LossEvent {
  at: number;
  count: number;
  /** How many buckets they are spread over. */
  moments: number;
}

/** How a group loses leases on a normal day. */
export interface LossHabit {
  /** The usual share of attempts that get no answer. */
  rate: number;
  /** How long a consumer may hold a delivery, which spreads its lost leases out. */
  handlerMs: number;
  eventsPerMinute: number;
  versions: (string | null)[];
}

/** The unusual events among the losses that `matches` picks. */
function lossEventsIn(
  buckets: readonly Bucket[],
  { rate, handlerMs }: LossHabit,
  matches: (loss: Loss) => boolean,
): LossEvent[] {
  const spreadMs = LOSS_SPREAD_MS + handlerMs;
  const events: LossEvent[] = [];
  for (const { at, losses } of buckets) {
    const count = losses.length > 0 ? sumBy(losses.filter(matches), (loss) => loss.count) : 0;
    if (count === 0) continue;
    const last = events.at(-1);
    if (last && at - last.at < spreadMs) [last.count, last.moments] = [last.count + count, last.moments + 1];
    else events.push({ at, count, moments: 1 });
  }
  return events.filter(
    ({ at, count }) => count > UNUSUAL * rate * sumBy(between(buckets, at, at + spreadMs), attemptsOf),
  );
}

export function lossHabitOf(
  buckets: readonly Bucket[],
  spanMs: number,
  known: Pick<LossHabit, "handlerMs" | "versions">,
): LossHabit {
  const rates = inSteps(buckets, FINEST_STEP_MS).map((step) =>
    rateOf({ hits: sumBy(step, ({ lost }) => lost), trials: sumBy(step, attemptsOf) }),
  );
  const habit = { ...known, rate: quantile(rates, 0.75), eventsPerMinute: 0 };
  // One event may be the deploy before.
  const events = Math.max(lossEventsIn(buckets, habit, () => true).length - 1, 0);
  return { ...habit, eventsPerMinute: (events * MINUTE_MS) / spanMs };
}

interface Suspect {
  kind: keyof typeof TOO_MANY_EVENTS;
  name: string | null;
}

/** A new version, or else a consumer by its name. Consumers without a name cannot be told apart. */
function suspectOf({ consumer, version }: Loss, { versions }: LossHabit): Suspect {
  if (version !== null && !versions.includes(version)) return { kind: "version", name: version };
  return { kind: consumer === null ? "unnamed" : "consumer", name: consumer };
}

/** The events of the suspect that loses leases most often. An `excess` of 1 or more is too often. */
export function worstLosses(
  buckets: readonly Bucket[],
  habit: LossHabit,
  spanMs: number,
): { events: LossEvent[]; excess: number } | undefined {
  const keyOf = ({ kind, name }: Suspect): string => `${kind} ${name}`;
  const suspects = buckets.flatMap(({ losses }) => losses.map((loss) => suspectOf(loss, habit)));
  const habitual = (3 * habit.eventsPerMinute * spanMs) / MINUTE_MS;
  return [...new Map(suspects.map((suspect) => [keyOf(suspect), suspect.kind]))]
    .map(([key, kind]) => {
      const events = lossEventsIn(buckets, habit, (loss) => keyOf(suspectOf(loss, habit)) === key);
      const moments = sumBy(events, (event) => event.moments) / (TOO_MANY_MOMENTS + 2 * habitual);
      return { events, excess: Math.max(events.length / (TOO_MANY_EVENTS[kind] + habitual), moments) };
    })
    .sort((a, b) => b.excess - a.excess)[0];
}
