import { SECOND_MS } from "../../contract/limits.ts";
import { type Item, markItems, readItemsAfter } from "../../db/operations/items.ts";
import { type OperationRow, saveOperation, tryLockOperation } from "../../db/operations/operations.ts";
import { lockDeliveries } from "../../db/queue/find-deliveries.ts";
import { type Delivery, refKey } from "../../domain/delivery.ts";
import { applyAction } from "../engine/deliveries/actions.ts";
import type { QueueContext } from "../engine/engine.ts";
import { appliesTest } from "./applies.ts";
import { ended, hasOutcomes, settled } from "./lifecycle.ts";

/** Few enough that a pull or an ack which meets the step's locks waits for milliseconds. */
const STEP = 250;

/** How much lost time a rate may make up for, such as after a restart. */
const CATCH_UP_MS = SECOND_MS;

function allowance({ ratePerSecond, pauseAt, applied }: OperationRow, elapsedMs: number): number {
  const byRate = ratePerSecond === null ? STEP : Math.floor((elapsedMs * ratePerSecond) / SECOND_MS) + 1;
  return Math.min(STEP, byRate, pauseAt === null ? STEP : pauseAt - applied);
}

function isUntouched(item: Item, { leaseCount, events, archivedBy }: Delivery): boolean {
  return leaseCount === item.leaseCount && events === item.events && archivedBy === item.archivedBy;
}

/**
 * Applies the next few items, and returns whether more were due than one step takes. The items, the deliveries and the operation's place and
 * rate change in one transaction, so neither a crash nor a second node can apply an item twice or exceed the rate.
 */
export function applyMore(queue: QueueContext, id: number): Promise<boolean> {
  return queue.engine.transact(async (t) => {
    const operation = await tryLockOperation(t.tx, id);
    const { now } = t;
    if (operation?.state !== "running" || operation.scan || operation.dueAt === null || operation.dueAt > now)
      return false;
    const { action, ratePerSecond } = operation;
    const since = Math.max(operation.dueAt, now - CATCH_UP_MS);
    const allowed = allowance(operation, now - since);
    const place = { messageId: operation.lastMessageId, groupId: operation.lastGroupId };
    // Skipping uses none of the rate, so the more has been skipped, the further it looks ahead.
    const items = await readItemsAfter(t.tx, id, place, Math.min(STEP, allowed + operation.skipped));
    const found = await lockDeliveries(t.tx, items);
    await t.loadGroupsOf(found);
    const locked = new Map(found.filter(({ groupId }) => t.group(groupId).live).map((one) => [refKey(one), one]));

    const applies = await appliesTest(t.tx, action, found);
    const chosen: Delivery[] = [];
    const skipped: Item[] = [];
    for (const item of items) {
      const delivery = locked.get(refKey(item));
      // Whether a finished state had to be named was settled when the set was frozen.
      if (!delivery || !isUntouched(item, delivery) || !applies(delivery, delivery.state)) skipped.push(item);
      else if (chosen.length < allowed) chosen.push(delivery);
      else break;
    }
    const watched = hasOutcomes(action);
    markItems(t.tx, id, skipped, "skipped");
    markItems(t.tx, id, chosen, watched ? "open" : "applied");
    await applyAction(t, action, chosen, { by: operation.startedBy ?? operation.createdBy, watched });

    const last = items[chosen.length + skipped.length - 1];
    const moved: OperationRow = {
      ...operation,
      applied: operation.applied + chosen.length,
      skipped: operation.skipped + skipped.length,
      lastMessageId: (last ?? place).messageId,
      lastGroupId: (last ?? place).groupId,
      dueAt: ratePerSecond === null ? now : since + (chosen.length * SECOND_MS) / ratePerSecond,
    };
    await saveOperation(t.tx, last ? settled(moved, now) : ended(moved, "done", now));
    return ratePerSecond === null || allowed === STEP || chosen.length < allowed;
  });
}
