import { type Look, lockFresh, type ReadyDetour, readReadyDetours } from "../../../db/queue/claim.ts";
import { readTopPriority } from "../../../db/queue/subqueues.ts";
import type { Transaction } from "../../../db/session.ts";
import type { Delivery, Due } from "../../../domain/delivery.ts";
import { oldestFirst } from "../deliveries/oldest-first.ts";

/** What a group has ready at the front of its tables. */
export interface Front {
  /** These are locked. */
  fresh: Delivery[];
  /** These are not locked yet. */
  detours: ReadyDetour[];
  topPriority: number | null;
  /** How many deliveries may be handed out. */
  limit: number;
}

function oldestIn({ fresh, detours, limit }: Front): Due[] {
  return oldestFirst<Due>(fresh, detours).slice(0, limit);
}

/** Those of the detours that are among the oldest, and so are worth locking. */
export function detoursToLock(front: Front): ReadyDetour[] {
  if (front.detours.length === 0) return [];
  const oldest = new Set(oldestIn(front));
  return front.detours.filter((one) => oldest.has(one));
}

export async function readFront(tx: Transaction, look: Look, limit: number): Promise<Front> {
  const [fresh, detours, topPriority] = await Promise.all([
    lockFresh(tx, look, limit),
    readReadyDetours(tx, look.groupId, look.now, limit),
    readTopPriority(tx, look.groupId),
  ]);
  return { fresh, detours, topPriority, limit };
}

/** The first detour that is due before a fresh delivery with a lower id. */
function firstOutOfTurn({ fresh, detours }: Front): ReadyDetour | undefined {
  let next = 0;
  for (const one of oldestFirst<Due>(fresh, detours)) {
    if (one === fresh[next]) next++;
    else if ((fresh[next]?.messageId ?? one.messageId) < one.messageId) return one as ReadyDetour;
  }
  return undefined;
}

/**
 * Fresh deliveries go by id, and detours by time. Where overlapping transactions make the two disagree, merging them
 * would reorder a batch that is in both. So this leaves out everything from that id on.
 */
async function upToDisagreement(tx: Transaction, front: Front): Promise<Front> {
  const early = firstOutOfTurn(front);
  if (!early) return front;
  const fresh = front.fresh.filter(({ messageId }) => messageId < early.messageId);
  const dueBy = Math.max(...fresh.map(({ dueAt }) => dueAt));
  const detours = await readReadyDetours(tx, early.groupId, dueBy, front.limit, early.messageId);
  return upToDisagreement(tx, {
    ...front,
    fresh,
    detours,
    limit: Math.min(front.limit, fresh.length + detours.length),
  });
}

/**
 * Keeps each publisher's order. If a batch is committed during a read, that read can see its end and not its start. So
 * this reads twice, and stops short of the first delivery that only the second read saw.
 */
export async function readFrontInOrder(tx: Transaction, look: Look, limit: number): Promise<Front> {
  const read = async (): Promise<Front> => upToDisagreement(tx, await readFront(tx, look, limit));
  const first = await read();
  const seen = new Set(oldestIn(first).map(({ messageId }) => messageId));
  if (seen.size === 0) return first;
  const second = await read();
  const firstNew = oldestIn(second).findIndex(({ messageId }) => !seen.has(messageId));
  return firstNew < 0 ? second : { ...second, limit: firstNew };
}
