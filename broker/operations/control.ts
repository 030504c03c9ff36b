import type { NewOperation, OperationReceipt, Pace } from "../../contract/operations.ts";
import { Problem } from "../../contract/problem.ts";
import { insertItems } from "../../db/operations/items.ts";
import { insertOperation, lockOperation, type OperationRow, saveOperation } from "../../db/operations/operations.ts";
import type { Transaction } from "../../db/session.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { QueueContext } from "../engine/engine.ts";
import { catchUp } from "../insight/fold.ts";
import { freezeFilter, freezeList } from "./freeze.ts";
import { DRAFT_KEPT_MS, ended, paused, STEPS_TASK, started, stateOf } from "./lifecycle.ts";
import { narrowFilter } from "./narrow-filter.ts";
import { getOperation, presentFilter, requireVisible } from "./receipts.ts";

type Verb = "start" | "pause" | "cancel" | "change";

async function saveAudited(
  queue: QueueContext,
  tx: Transaction,
  actor: Actor,
  verb: Verb,
  row: OperationRow,
): Promise<void> {
  await saveOperation(tx, row);
  const { action, topics, ratePerSecond, tryFirst, total, applied } = row;
  audit(queue, tx, actor, {
    action: `operation.${verb}`,
    topic: topics.length === 1 ? topics[0] : undefined,
    target: String(row.id),
    detail: { action, filter: presentFilter(row, false), ratePerSecond, tryFirst, total, applied },
  });
}

/** Freezes the set, or begins to if it is large. Nothing in the queue changes until the operation is started. */
export async function createOperation(
  queue: QueueContext,
  actor: Actor,
  request: NewOperation,
): Promise<OperationReceipt> {
  authorize(actor, "operate");
  const { action, ratePerSecond = null, tryFirst = null } = request;
  const filter = request.filter ? await narrowFilter(queue, actor, action, request.filter) : null;
  const { topics, items, skipped, ignored, scan } = filter
    ? await freezeFilter(queue, actor, action, filter)
    : await freezeList(queue, actor, action, request.deliveries ?? []);
  // The rate that a draft suggests should know of the last acks.
  if (!request.start) await catchUp(queue);
  const now = queue.clock.now();
  const draft: Omit<OperationRow, "id"> = {
    ...{ action, state: "draft", topics, filter, scan, ratePerSecond, tryFirst, pauseAt: tryFirst },
    ...{ total: items.length + skipped, applied: 0, skipped, ignored, succeeded: 0, dead: 0, cancelled: 0 },
    ...{ lastMessageId: 0, lastGroupId: 0, dueAt: scan ? now : null, expiresAt: now + DRAFT_KEPT_MS },
    ...{ createdBy: actor.name, startedBy: null, createdAt: now, startedAt: null, finishedAt: null },
  };
  const created = await queue.db.transaction(async (tx) => {
    const id = await insertOperation(tx, draft);
    insertItems(tx, id, items);
    if (request.start) await saveAudited(queue, tx, actor, "start", started({ ...draft, id }, actor.name, {}, now));
    return id;
  });
  queue.upkeep.wake(STEPS_TASK);
  return getOperation(queue, actor, String(created));
}

/** `change` returns its argument to say that nothing needs doing, and nothing if the state does not allow it. */
async function control(
  queue: QueueContext,
  actor: Actor,
  id: string,
  verb: Verb,
  change: (operation: OperationRow, now: number) => OperationRow | undefined,
): Promise<OperationReceipt> {
  authorize(actor, "operate");
  await queue.db.transaction(async (tx) => {
    const row = await lockOperation(tx, Number(id));
    const now = queue.clock.now();
    const before = requireVisible(actor, id, row, now);
    const after = change(before, now);
    if (!after) {
      const where = before.state === "draft" ? "has not been started" : `is already ${before.state}`;
      throw new Problem("conflict", `Operation ${id} ${where}, so there is nothing to ${verb}.`, {
        reason: "operation_moved_on",
        state: stateOf(before),
      });
    }
    if (after !== before) await saveAudited(queue, tx, actor, verb, after);
  });
  queue.upkeep.wake(STEPS_TASK);
  return getOperation(queue, actor, id);
}

export function startOperation(queue: QueueContext, actor: Actor, id: string, pace: Pace): Promise<OperationReceipt> {
  return control(queue, actor, id, "start", (operation, now) =>
    operation.finishedAt === null ? started(operation, actor.name, pace, now) : undefined,
  );
}

export function changeRate(
  queue: QueueContext,
  actor: Actor,
  id: string,
  ratePerSecond: number | null,
): Promise<OperationReceipt> {
  return control(queue, actor, id, "change", (operation, now) => {
    if (operation.finishedAt !== null) return undefined;
    if (operation.ratePerSecond === ratePerSecond) return operation;
    return { ...operation, ratePerSecond, dueAt: operation.dueAt === null ? null : now };
  });
}

/** It waits for the step in flight, so nothing more is applied once it has answered. */
export function pauseOperation(queue: QueueContext, actor: Actor, id: string): Promise<OperationReceipt> {
  return control(queue, actor, id, "pause", (operation) => {
    if (operation.state === "paused") return operation;
    return operation.state === "running" ? paused(operation) : undefined;
  });
}

export function cancelOperation(queue: QueueContext, actor: Actor, id: string): Promise<OperationReceipt> {
  return control(queue, actor, id, "cancel", (operation, now) => {
    if (operation.state === "cancelled") return operation;
    return operation.state === "done" ? undefined : ended(operation, "cancelled", now);
  });
}
