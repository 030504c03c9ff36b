import { DAY_MS } from "../../contract/limits.ts";
import type { OperationState, Pace } from "../../contract/operations.ts";
import type { Action } from "../../contract/states.ts";
import type { OperationRow } from "../../db/operations/operations.ts";

export const STEPS_TASK = "operations";

export const DRAFT_KEPT_MS = DAY_MS;
const RECEIPT_KEPT_MS = 30 * DAY_MS;

export function hasOutcomes(action: Action): boolean {
  return action === "retry" || action === "redrive";
}

export function stateOf({ state, scan }: OperationRow): OperationState {
  return scan && (state === "draft" || state === "running") ? "preparing" : state;
}

export function ended(operation: OperationRow, state: "done" | "cancelled", now: number): OperationRow {
  const expiresAt = now + (operation.startedAt === null ? DRAFT_KEPT_MS : RECEIPT_KEPT_MS);
  return { ...operation, state, scan: null, dueAt: null, finishedAt: now, expiresAt };
}

export function paused(operation: OperationRow): OperationRow {
  return { ...operation, state: "paused", dueAt: null };
}

/** Ends or pauses a running operation if it has come that far. */
export function settled(operation: OperationRow, now: number): OperationRow {
  const { state, scan, total, applied, skipped, pauseAt } = operation;
  if (scan) return operation;
  if (state !== "running") return { ...operation, dueAt: null };
  if (applied + skipped >= total) return ended(operation, "done", now);
  return pauseAt !== null && applied >= pauseAt ? paused({ ...operation, pauseAt: null }) : operation;
}

export function started(operation: OperationRow, by: string, pace: Pace, now: number): OperationRow {
  const ratePerSecond = pace.ratePerSecond ?? operation.ratePerSecond;
  const samePace = ratePerSecond === operation.ratePerSecond;
  return settled(
    {
      ...operation,
      state: "running",
      ratePerSecond,
      tryFirst: pace.tryFirst ?? operation.tryFirst,
      pauseAt: pace.tryFirst == null ? operation.pauseAt : operation.applied + pace.tryFirst,
      dueAt: samePace ? (operation.dueAt ?? now) : now,
      expiresAt: null,
      startedBy: operation.startedBy ?? by,
      startedAt: operation.startedAt ?? now,
    },
    now,
  );
}
