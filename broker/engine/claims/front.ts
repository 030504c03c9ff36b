import { type Look, lockFresh, type ReadyDetour, readReadyDetours } from "../../../db/queue/claim.ts";
import { readTopPriority } from "../../../db/queue/subqueues.ts";
import type { Transaction } from "../../../db/session.ts";
import type { Delivery, Due } from "../../../domain/delivery.ts";
import { oldestFirst } from "../deliveries/oldest-first.ts";
import type { Sources } from "./sources.ts";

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

export async function readFront(tx: Transaction, sources: Sources, look: Look, limit: number): Promise<Front> {
  const [fresh, detours, [topPriority = null]] = await sources.look(tx, look, (read) =>
    Promise.all([
      lockFresh(tx, look, limit, read),
      read("detours", () => readReadyDetours(tx, look.groupId, look.now, limit)),
      read("subqueues", () => readTopPriority(tx, look.groupId).then((top) => (top === null ? [] : [top]))),
    ]),
  );
  return { fresh, detours, topPriority, limit };
}

/**
 * If a batch is committed during a read, that read can see its end and not its start. So this reads twice, and stops
 * short of the first delivery that only the second read saw.
 */
export async function readFrontInOrder(tx: Transaction, sources: Sources, look: Look, limit: number): Promise<Front> {
  const first = await readFront(tx, sources, look, limit);
  const seen = new Set(oldestIn(first).map(({ messageId }) => messageId));
  if (seen.size === 0) return first;
  const second = await readFront(tx, sources, look, limit);
  const firstNew = oldestIn(second).findIndex(({ messageId }) => !seen.has(messageId));
  return firstNew < 0 ? second : { ...second, limit: firstNew };
}
