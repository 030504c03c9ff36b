/** An attempt's place in the order in which they were handed out. */
export type Turn = [leasedAt: number, messageId: number];

/** What a group's circuit breaker remembers. The broker and the in-memory queue share these rules. */
export interface BreakerState {
  /** How many deliveries have begun to fail since attempts last succeeded. */
  failing: number;
  /** Those among them that failed at their very first attempt, by message id. */
  firstFailures: number[];
  /** The last first attempts that failed and were handed out after every success, even one that ended later. */
  trailing: Turn[];
  /** While there are such, the message id of the success before them. */
  trailsId: number;
  /** While it is open, the group hands out only probes, and failures cost no retries. */
  openedAt: number | null;
  /** When the next probe may go. */
  probeAt: number;
  /** After it has closed, how many deliveries may be in flight. Null once the group is back at full speed. */
  inFlightLimit: number | null;
}

/** An attempt that has just ended. */
export interface Attempt {
  messageId: number;
  succeeded: boolean;
  leasedAt: number;
  /** Its number, from 1. */
  attempt: number;
  /** The failures that counted against the delivery before this one. */
  failures: number;
  /** If it failed, whether the delivery has no retry left. */
  isLast: boolean;
}

export const DEFAULT_PROBE_MS = 5000;
export const CLOSED_BREAKER: BreakerState = {
  failing: 0,
  firstFailures: [],
  trailing: [],
  trailsId: 0,
  openedAt: null,
  probeAt: 0,
  inFlightLimit: null,
};

/** With half of all attempts failing, this many fail in a row once in a million. */
const OPEN_AFTER_FAILING = 20;
/** Fewer failures than this at the end of a batch are taken for bad messages. */
const OPEN_AFTER_TRAILING = 11;
/** Of attempts that end together, a smaller share of successes than this says nothing about the service. */
const TELLING_SUCCESS_SHARE = 0.1;
const FIRST_IN_FLIGHT = 2;
const FULL_SPEED_IN_FLIGHT = 256;

function afterSuccesses(state: BreakerState, count: number): BreakerState {
  const limit = state.openedAt !== null ? FIRST_IN_FLIGHT : (state.inFlightLimit ?? FULL_SPEED_IN_FLIGHT) + count;
  return { ...CLOSED_BREAKER, inFlightLimit: limit < FULL_SPEED_IN_FLIGHT ? limit : null };
}

const turnOf = ({ leasedAt, messageId }: Attempt): Turn => [leasedAt, messageId];
const byTurn = (a: Turn, b: Turn): number => a[0] - b[0] || a[1] - b[1];

function afterFailures(state: BreakerState, failed: readonly Attempt[]): BreakerState {
  const failing = state.failing + failed.filter(({ failures }) => failures === 0).length;
  const firsts = failed.filter(({ attempt }) => attempt === 1).map(({ messageId }) => messageId);
  return { ...state, failing, firstFailures: [...state.firstFailures, ...firsts].slice(0, OPEN_AFTER_FAILING) };
}

/** An outage that begins amid a batch is reported together with the successes before it, or even ahead of them. */
function trailingAfter(
  { trailing, trailsId }: BreakerState,
  failed: readonly Attempt[],
  successes: readonly Attempt[],
): Pick<BreakerState, "trailing" | "trailsId"> {
  if (trailing.length + failed.length === 0) return { trailing, trailsId: 0 };
  const last = successes.map(turnOf).sort(byTurn).at(-1);
  const turns = [...trailing, ...failed.filter(({ attempt }) => attempt === 1).map(turnOf)]
    .filter((turn) => !last || byTurn(turn, last) > 0)
    .sort(byTurn)
    .slice(-OPEN_AFTER_TRAILING);
  return { trailing: turns, trailsId: turns.length > 0 ? (last?.[1] ?? trailsId) : 0 };
}

/** Bad messages can fail sooner than the good ones that were handed out with them succeed. One that hangs says nothing. */
function mayStillSucceed(trailing: readonly Turn[], running: readonly Turn[]): boolean {
  const [first, last] = [trailing[0], trailing.at(-1)] as [Turn, Turn];
  const among = running.filter((turn) => byTurn(turn, first) > 0 && turn[0] <= last[0]);
  return among.length >= trailing.length * TELLING_SUCCESS_SHARE;
}

/** With little traffic, a delivery runs out of retries long before many have failed. */
function wouldDieOfOutage(
  { firstFailures, trailing, trailsId }: BreakerState,
  failed: readonly Attempt[],
  running: () => readonly Turn[],
): boolean {
  const dying = failed.filter(({ isLast }) => isLast).map(({ messageId }) => messageId);
  if (firstFailures.length > 1 && dying.some((id) => firstFailures.includes(id))) return true;
  return (
    trailing.length >= OPEN_AFTER_TRAILING && dying.some((id) => id > trailsId) && !mayStillSucceed(trailing, running())
  );
}

/**
 * The state after some attempts. Only a delivery's first failure is a sign of an outage, so that messages which fail by
 * themselves do not open the breaker by failing again. `running` gives the attempts that have not ended.
 */
export function afterAttempts(
  state: BreakerState,
  attempts: readonly Attempt[],
  now: number,
  probeMs: number,
  running: () => readonly Turn[],
): BreakerState {
  const { openedAt } = state;
  const successes = attempts.filter(({ succeeded, leasedAt }) => succeeded && leasedAt >= (openedAt ?? 0));
  if (openedAt !== null) return successes.length > 0 ? afterSuccesses(state, successes.length) : state;

  const failed = attempts.filter(({ succeeded }) => !succeeded);
  const works = successes.length > 0 && successes.length >= attempts.length * TELLING_SUCCESS_SHARE;
  const next = {
    ...(works ? afterSuccesses(state, successes.length) : afterFailures(state, failed)),
    ...trailingAfter(state, failed, successes),
  };
  if (next.failing < OPEN_AFTER_FAILING && !wouldDieOfOutage(next, failed, running)) return next;
  return { ...CLOSED_BREAKER, openedAt: now, probeAt: now + probeMs };
}

/**
 * How long a failed delivery waits if the breaker spares it the failure; null if the failure counts. `state` is the one
 * after the attempt. The wait grows, so that one message that fails by itself cannot be every probe.
 */
export function sparedForMs(
  state: BreakerState,
  { messageId, attempt, isLast }: Attempt,
  probeMs: number,
): number | null {
  if (state.openedAt !== null) return Math.round((attempt + 0.5) * probeMs);
  // With no retries at all, the first victim of an outage would die before a second could show that it is one.
  return isLast && attempt === 1 && state.firstFailures.includes(messageId) ? probeMs : null;
}

/** How many deliveries the breaker lets the group hand out now. */
export function breakerAllows(
  { openedAt, probeAt, inFlightLimit }: BreakerState,
  inFlight: number,
  now: number,
): number {
  if (openedAt !== null) return now >= probeAt ? 1 : 0;
  return inFlightLimit === null ? Number.POSITIVE_INFINITY : Math.max(0, inFlightLimit - inFlight);
}
