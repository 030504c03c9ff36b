import { addQueueBytes } from "../../../db/amqp/queue-bytes.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { Transaction } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Delivery, Move } from "../../../domain/delivery.ts";

/** The most pending deliveries that a group may have. */
export function maxLengthOf({ settings, queue }: StoredGroup): number {
  return settings.maxLength ?? (queue?.rules.keepsNothing ? 0 : Number.POSITIVE_INFINITY);
}

export function limitsBytes({ queue }: StoredGroup): boolean {
  return queue !== null && queue.rules.maxBytes !== null;
}

export function isBounded(group: StoredGroup): boolean {
  return Number.isFinite(maxLengthOf(group)) || limitsBytes(group);
}

/** The part of a transition that this needs. */
interface Groups {
  tx: Transaction;
  loadGroupsOf(refs: readonly { groupId: number }[]): Promise<void>;
  group(id: number): StoredGroup;
  mayOverflow(group: StoredGroup): void;
}

/** In a queue, what comes back from a consumer can push the oldest out, and pending bytes may have to be counted. */
export async function followQueueLengths(t: Groups, moves: readonly Move[]): Promise<void> {
  const changed = moves.filter(({ before, after }) => (before?.state === "pending") !== (after?.state === "pending"));
  const deliveryOf = ({ before, after }: Move): Delivery => (after ?? before) as Delivery;
  await t.loadGroupsOf(changed.map(deliveryOf));
  const counted: Move[] = [];
  for (const move of changed) {
    const group = t.group(deliveryOf(move).groupId);
    if (group.queue && move.before?.state === "processing") t.mayOverflow(group);
    if (limitsBytes(group)) counted.push(move);
  }
  if (counted.length === 0) return;
  const heads = await readMessageHeads(
    t.tx,
    counted.map((move) => deliveryOf(move).messageId),
  );
  const changes = new Map<number, number>();
  for (const move of counted) {
    const { groupId, messageId } = deliveryOf(move);
    const bytes = (heads.get(messageId)?.size ?? 0) * (move.after?.state === "pending" ? 1 : -1);
    changes.set(groupId, (changes.get(groupId) ?? 0) + bytes);
  }
  addQueueBytes(t.tx, changes);
}
