import { SECOND_MS } from "../../contract/limits.ts";
import { deleteItems } from "../../db/operations/items.ts";
import {
  deleteOperation,
  lockExpiredOperation,
  type OperationRow,
  readBusyOperations,
} from "../../db/operations/operations.ts";
import { foldOutcomeCounts } from "../../db/operations/outcome-counts.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { applyMore } from "./apply.ts";
import { freezeMore } from "./freeze.ts";
import { STEPS_TASK } from "./lifecycle.ts";

const OPERATIONS_PER_ROUND = 20;
const ROWS_PER_CLEAN_UP = 1000;

/** Under a high rate, a step takes what has become due in this time rather than one item. */
const SHORTEST_REST_MS = 50;

/** Returns whether its next step may follow at once. */
async function advance(queue: QueueContext, operation: OperationRow): Promise<boolean> {
  if (operation.scan) {
    await freezeMore(queue, operation, operation.scan);
    return true;
  }
  const dueInMs = (operation.dueAt ?? 0) - queue.clock.now();
  const more = dueInMs <= 0 && (await applyMore(queue, operation.id));
  if (!more) queue.upkeep.wake(STEPS_TASK, Math.max(dueInMs, SHORTEST_REST_MS));
  return more;
}

/** One step of each, so that neither a large operation nor a failing one holds up the others. */
async function takeSteps(queue: QueueContext): Promise<boolean> {
  let more = false;
  const errors: unknown[] = [];
  for (const operation of await readBusyOperations(queue.db, OPERATIONS_PER_ROUND)) {
    try {
      more = (await advance(queue, operation)) || more;
    } catch (error) {
      errors.push(error);
    }
  }
  if (!more && errors.length > 0) throw errors[0];
  return more;
}

async function fold(queue: QueueContext): Promise<boolean> {
  return (await queue.db.transaction((tx) => foldOutcomeCounts(tx, ROWS_PER_CLEAN_UP))) === ROWS_PER_CLEAN_UP;
}

function deleteExpired(queue: QueueContext): Promise<boolean> {
  return queue.db.transaction(async (tx) => {
    const operation = await lockExpiredOperation(tx, queue.clock.now());
    if (!operation) return false;
    if ((await deleteItems(tx, operation.id, ROWS_PER_CLEAN_UP)) < ROWS_PER_CLEAN_UP)
      await deleteOperation(tx, operation.id);
    return true;
  });
}

export function operationTasks(queue: QueueContext): UpkeepTask[] {
  return [
    { name: STEPS_TASK, everyMs: SECOND_MS, step: () => takeSteps(queue) },
    { name: "operation-outcomes", everyMs: 5 * SECOND_MS, step: () => fold(queue) },
    { name: "operation-expiry", everyMs: 60 * SECOND_MS, step: () => deleteExpired(queue) },
  ];
}
