import type { Published } from "../../../contract/messages.ts";
import { readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { readOnceCancelled } from "../../../db/queue/history.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { Queryable } from "../../../db/session.ts";

/** Tells each duplicate whether its first message was cancelled or deleted, since then it will not be delivered. */
export async function describeDuplicates(view: Queryable, duplicates: readonly Published[]): Promise<void> {
  const ids = [...new Set(duplicates.map(({ id }) => Number(id)))];
  const [messages, onceCancelled] = await Promise.all([readMessageHeads(view, ids), readOnceCancelled(view, ids)]);
  const cancelled = new Map<number, number>();
  for (const { messageId, state } of await readDeliveries(view, onceCancelled))
    if (state === "cancelled") cancelled.set(messageId, (cancelled.get(messageId) ?? 0) + 1);
  for (const duplicate of duplicates) {
    const message = messages.get(Number(duplicate.id));
    const count = cancelled.get(Number(duplicate.id)) ?? 0;
    if (!message) duplicate.deleted = true;
    else if (
      count > 0 ? count >= duplicate.groups : duplicate.groups === 0 && message.fields?.withdrawnBy !== undefined
    )
      duplicate.cancelled = true;
  }
}
