import { isFinished } from "../../contract/states.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import { NO_GROUP } from "../../db/queue/windows.ts";
import type { Queryable } from "../../db/session.ts";
import type { DeliveryRef } from "../../domain/delivery.ts";
import type { QueueContext } from "../engine/engine.ts";

/** What to wait for next; nothing if all have finished or the message is gone. */
async function nextUnfinished(view: Queryable, messageId: number): Promise<DeliveryRef | undefined> {
  const head = (await readMessageHeads(view, [messageId])).get(messageId);
  if (!head) return undefined;
  const groups = await readGroups(view, [head.topicId]);
  const deliveries = await readDeliveries(
    view,
    groups.map(({ id }) => ({ groupId: id, messageId })),
  );
  // A wait for a delivery that does not exist ends at the engine's next poll, and then this looks again.
  return deliveries.length === 0
    ? { groupId: NO_GROUP, messageId }
    : deliveries.find(({ state }) => !isFinished(state));
}

/** Resolves when a message has deliveries and all have finished, or the time is up, or the caller hangs up. */
export async function awaitFinish(
  { db, engine }: QueueContext,
  messageId: number,
  waitMs: number,
  onHangUp: (listener: () => void) => void,
): Promise<void> {
  let stopAt = performance.now() + waitMs;
  let endWait = (): void => {};
  onHangUp(() => {
    stopAt = 0;
    endWait();
  });
  const onEnd = (listener: () => void): void => {
    endWait = listener;
  };
  for (;;) {
    const ref = await db.snapshot((view) => nextUnfinished(view, messageId));
    if (!ref || !(await engine.finishWaiters.wait(ref, stopAt - performance.now(), onEnd))) return;
  }
}
