export const FINISHED_STATES = ["succeeded", "dead", "cancelled"] as const;
export const STATES = ["scheduled", "pending", "processing", "retrying", ...FINISHED_STATES] as const;
export type State = (typeof STATES)[number];

export const DEAD_REASONS = ["exhausted", "rejected", "expired", "overflow"] as const;
export type DeadReason = (typeof DEAD_REASONS)[number];

export const EVENTS = [
  "published",
  "leased",
  "failed",
  "lease_expired",
  "released",
  "succeeded",
  "dead",
  "retried",
  "rescheduled",
  "redriven",
  "cancelled",
  "archived",
  "restored",
] as const;
export type EventName = (typeof EVENTS)[number];

export const ACTIONS = ["retry", "redrive", "cancel", "archive", "restore", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

export function isWaiting(state: State): boolean {
  return state === "pending" || state === "scheduled" || state === "retrying";
}

export function isFinished(state: State): boolean {
  return state === "succeeded" || state === "dead" || state === "cancelled";
}

/** Whether an action applies to a delivery. `namedState` is the state that the caller asked for, if any. */
export function actionApplies(
  action: Action,
  { state, archived }: { state: State; archived: boolean },
  namedState?: State | null,
): boolean {
  if (namedState && namedState !== state) return false;
  switch (action) {
    case "retry":
      return state === "scheduled" || state === "retrying";
    case "redrive":
      return state === "dead" || (isFinished(state) && namedState === state);
    case "cancel":
      return isWaiting(state);
    case "archive":
      return isFinished(state) && !archived;
    case "restore":
      return archived;
    case "delete":
      return isFinished(state);
  }
}
