import { readGroupLeases } from "../../../db/queue/leases.ts";
import { lockFronts, readNextSubqueues } from "../../../db/queue/subqueues.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type Delivery, isPrioritized, isSuspect, type Move, SUSPECT_PRIORITY } from "../../../domain/delivery.ts";
import type { FlowState } from "../../../domain/flow.ts";
import { countByFairKey } from "../../../domain/lease.ts";
import { type Subqueue, type SubqueueRef, subqueueKey, subqueueOf } from "../../../domain/subqueue.ts";
import { turnAfterService, turnOnArrival } from "../deliveries/subqueue-changes.ts";
import type { Transition } from "../deliveries/transition.ts";
import { type Caps, isCapped, takeTurns } from "./take-turns.ts";

/** A delivery that a claim may hand out, as a move that has yet to be made. One that is not stored yet has no `before`. */
export interface Candidate extends Move {
  after: Delivery;
}

export interface Choice {
  candidates: Candidate[];
  /** Whether the caps on fair keys, or a suspect in flight, keep deliveries back. */
  capped: boolean;
  /** Whether sub-queues that it did not read may have more to give. */
  more: boolean;
  /** Notes which of the candidates were handed out, so that their sub-queues go to the back. */
  served(deliveries: readonly Delivery[]): void;
}

interface Queue extends Subqueue {
  /** How many of its deliveries must be read from the table. They come before `inMemory`. */
  unread: number;
  inMemory: Candidate[];
}

export interface Waiting {
  /** Deliveries without a priority or a fair key, oldest first. They count as one more sub-queue. */
  plain: Candidate[];
  /** Those with one that this transaction has published. */
  unwritten: Candidate[];
  /** The highest priority in the table; null if it holds nothing of the group. */
  topPriority: number | null;
}

export function asCandidate(delivery: Delivery): Candidate {
  return { before: delivery, after: delivery };
}

function toQueue({ groupId, priority, fairKey }: SubqueueRef, stored: number, turn: number): Queue {
  return { groupId, priority, fairKey, waiting: stored, turn, unread: stored, inMemory: [] };
}

async function readCaps(t: Transition, { id, settings }: StoredGroup, topPriority: number | null): Promise<Caps> {
  const perKey = settings.maxInFlightPerFairKey;
  const leases = perKey === null && topPriority !== SUSPECT_PRIORITY ? [] : await readGroupLeases(t.tx, id);
  const suspectInFlight = leases.some(({ deliveries }) => [...deliveries.values()].some(isSuspect));
  return { perKey, inFlight: countByFairKey(leases), suspectInFlight };
}

/** `complete` is false if more sub-queues follow the stored ones. A new delivery may then belong behind one of those. */
function joinQueues(
  stored: Subqueue[],
  complete: boolean,
  { plain, unwritten }: Waiting,
  plainTurn: number,
  now: number,
): Queue[] {
  const queues = new Map(stored.map((row): [string, Queue] => [subqueueKey(row), toQueue(row, row.waiting, row.turn)]));
  const lowestRead = complete ? -1 : (stored.at(-1)?.priority ?? -1);
  for (const candidate of unwritten) {
    const ref = subqueueOf(candidate.after);
    let queue = queues.get(subqueueKey(ref));
    if (!queue && ref.priority <= lowestRead) continue;
    queue ??= toQueue(ref, 0, turnOnArrival(now, queues.size));
    queues.set(subqueueKey(ref), queue);
    queue.inMemory.push(candidate);
    queue.waiting++;
  }
  const [first] = plain;
  const all = [...queues.values()];
  if (first && lowestRead <= 0)
    all.push({ ...subqueueOf(first.after), waiting: plain.length, turn: plainTurn, unread: 0, inMemory: plain });
  return all;
}

/** Reads the deliveries that the turns call for. */
async function fill(t: Transition, order: readonly Queue[]): Promise<Candidate[]> {
  const counts = new Map<Queue, number>();
  for (const queue of order)
    if (queue.unread > 0) counts.set(queue, Math.min((counts.get(queue) ?? 0) + 1, queue.unread));
  const read = new Map<string, Candidate[]>();
  for (const delivery of await lockFronts(
    t.tx,
    [...counts].map(([{ groupId, priority, fairKey }, count]) => ({ groupId, priority, fairKey, count })),
  )) {
    const key = subqueueKey(subqueueOf(delivery));
    read.set(key, read.get(key) ?? []);
    read.get(key)?.push(asCandidate(delivery));
  }
  const fronts = new Map(
    [...new Set(order)].map((queue) => {
      const stored = read.get(subqueueKey(queue)) ?? [];
      // If some were locked, newer ones must not overtake them.
      return [queue, (stored.length < queue.unread ? stored : stored.concat(queue.inMemory)).values()];
    }),
  );
  return order.flatMap((queue) => fronts.get(queue)?.next().value ?? []);
}

function noteService(t: Transition, flow: FlowState | undefined, deliveries: readonly Delivery[]): void {
  const { now } = t;
  for (const [index, delivery] of deliveries.entries()) {
    if (isPrioritized(delivery)) t.subqueues.serve(subqueueOf(delivery), turnAfterService(now, index));
    else if (flow) flow.plainTurn = turnAfterService(now, index);
  }
}

/**
 * Chooses up to `limit` deliveries by priority and fair key. It reads at most `limit` sub-queues and as many deliveries,
 * however many there are. Returns nothing while another claim is choosing for the group.
 */
export async function chooseByPriority(
  t: Transition,
  group: StoredGroup,
  waiting: Waiting,
  limit: number,
): Promise<Choice | undefined> {
  const { topPriority } = waiting;
  const needsLock = topPriority !== null || group.settings.maxInFlightPerFairKey !== null;
  const [flow, caps] = await Promise.all([
    needsLock ? t.flow.tryLock(group.id) : undefined,
    readCaps(t, group, topPriority),
  ]);
  if (needsLock && !flow) return undefined;
  const exceptKeys = [...caps.inFlight.keys()].filter((key) => isCapped(caps, key));
  const upToPriority =
    topPriority === SUSPECT_PRIORITY && !caps.suspectInFlight ? SUSPECT_PRIORITY : SUSPECT_PRIORITY - 1;
  const stored =
    topPriority === null ? [] : await readNextSubqueues(t.tx, group.id, { upToPriority, exceptKeys, limit });
  const order = takeTurns(joinQueues(stored, stored.length < limit, waiting, flow?.plainTurn ?? 0, t.now), limit, caps);
  const candidates = await fill(t, order);
  return {
    candidates,
    capped:
      order.length < limit && (caps.suspectInFlight || [...caps.inFlight.keys()].some((key) => isCapped(caps, key))),
    more: stored.length >= limit && candidates.length > 0,
    served: (deliveries) => noteService(t, flow, deliveries),
  };
}
