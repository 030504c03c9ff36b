import { chunked } from "../../../contract/lists.ts";
import type { Published } from "../../../contract/messages.ts";
import { readGroups } from "../../../db/queue/catalog.ts";
import { readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { readOnceCancelled } from "../../../db/queue/history.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { Queryable } from "../../../db/session.ts";
import type { MessageHead } from "../../../domain/message.ts";

const DELIVERIES_AT_ONCE = 2000;

/** Those that no group of their topic will deliver, because they were cancelled. */
async function findCancelled(
  view: Queryable,
  heads: readonly MessageHead[],
  onceCancelled: readonly number[],
): Promise<Set<number>> {
  const cancelled = new Set(heads.filter(({ fields }) => fields?.withdrawnBy !== undefined).map(({ id }) => id));
  const ids = [...new Set([...cancelled, ...onceCancelled])];
  const groups = ids.length > 0 ? await readGroups(view, [...new Set(heads.map(({ topicId }) => topicId))]) : [];
  if (groups.length === 0) return cancelled;
  const other = new Set<number>();
  for (const some of chunked(ids, Math.ceil(DELIVERIES_AT_ONCE / groups.length))) {
    const refs = groups.flatMap(({ id: groupId }) => some.map((messageId) => ({ groupId, messageId })));
    for (const { messageId, state } of await readDeliveries(view, refs))
      (state === "cancelled" ? cancelled : other).add(messageId);
  }
  return new Set([...cancelled].filter((id) => !other.has(id)));
}

/** Tells each duplicate whether its first message was cancelled or deleted, since then it will not be delivered. */
export async function describeDuplicates(view: Queryable, duplicates: readonly Published[]): Promise<void> {
  const ids = [...new Set(duplicates.map(({ id }) => Number(id)))];
  const [messages, onceCancelled] = await Promise.all([readMessageHeads(view, ids), readOnceCancelled(view, ids)]);
  const cancelled = await findCancelled(view, [...messages.values()], onceCancelled);
  for (const duplicate of duplicates) {
    if (!messages.has(Number(duplicate.id))) duplicate.deleted = true;
    else if (cancelled.has(Number(duplicate.id))) duplicate.cancelled = true;
  }
}
