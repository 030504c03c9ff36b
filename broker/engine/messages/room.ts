import { sumBy } from "../../../contract/lists.ts";
import { Problem } from "../../../contract/problem.ts";
import { lockQueueBytes } from "../../../db/amqp/queue-bytes.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { readSharedDemand } from "../deliveries/demand.ts";
import { isBounded, limitsBytes, maxLengthOf } from "../deliveries/length-limits.ts";
import type { Transition } from "../deliveries/transition.ts";
import { type Draft, dueAtOf } from "./draft.ts";
import type { Routed } from "./routing.ts";

interface Space {
  /** What its subscriptions will take at once, which so needs no space. */
  wanted: number;
  count: number;
  bytes: number;
}

/** How much more each group with `overflow: "reject"` can take, by its id. */
export type Room = Map<number, Space>;

export function rejectsWhenFull(group: StoredGroup): boolean {
  return group.settings.overflow === "reject" && isBounded(group);
}

/** `coming` are all the messages that may ask for room. */
export async function readRoom(t: Transition, groups: readonly StoredGroup[], coming: readonly Draft[]): Promise<Room> {
  const [bytes, counts] = await Promise.all([
    Promise.all(groups.map((group) => (limitsBytes(group) ? lockQueueBytes(t.tx, group.id) : 0))),
    readCounts(
      t.tx,
      groups.map(({ id }) => id),
    ),
  ]);
  const comingBytes = sumBy(coming, ({ size }) => size);
  const spaceOf = async (group: StoredGroup, pendingBytes: number): Promise<Space> => {
    const { pending = 0, processing = 0 } = counts.get(group.id) ?? {};
    const maxBytes = group.queue?.rules.maxBytes ?? Number.POSITIVE_INFINITY;
    const allFit = pending + coming.length <= maxLengthOf(group) && pendingBytes + comingBytes <= maxBytes;
    const demand = Math.max(t.demand.of(group.id), allFit ? 0 : await readSharedDemand(t, group, processing));
    // What its consumers are about to take is not in the way.
    const waiting = Math.max(pending - demand, 0);
    return {
      wanted: Math.max(demand - pending, 0),
      count: maxLengthOf(group) - waiting,
      bytes: maxBytes - (waiting && pendingBytes),
    };
  };
  return new Map(
    await Promise.all(groups.map(async (group, index) => [group.id, await spaceOf(group, bytes[index] ?? 0)] as const)),
  );
}

/** Returns false if there is none. A delayed message needs none. */
function takeSpace(room: Room, group: StoredGroup, { draft, delayed }: Routed, now: number): boolean {
  const space = room.get(group.id);
  if (!space || dueAtOf(draft, now) > now || (delayed?.ms && delayed.groups.has(group))) return true;
  const { wanted, count, bytes } = space;
  if (wanted === 0 && (count < 1 || bytes < draft.size)) return false;
  room.set(
    group.id,
    wanted > 0 ? { ...space, wanted: wanted - 1 } : { wanted, count: count - 1, bytes: bytes - draft.size },
  );
  return true;
}

/** Takes the room that the messages need, or none. */
export function takeRoom(room: Room, routed: readonly Routed[], now: number): Problem | undefined {
  if (room.size === 0) return undefined;
  const left = new Map(room);
  for (const one of routed) {
    const full = one.groups.find((group) => !takeSpace(left, group, one, now));
    if (!full) continue;
    const { name, queue } = full;
    const overLength = (left.get(full.id)?.count ?? 0) < 1;
    const limit = overLength ? `maxLength of ${maxLengthOf(full)}` : `limit of ${queue?.rules.maxBytes} bytes`;
    const detail = `The group "${name}" would be over its ${limit}, so nothing was stored.`;
    return new Problem("group_full", `${detail} Try again when its consumers have caught up.`, { group: name });
  }
  for (const [id, space] of left) room.set(id, space);
  return undefined;
}

/**
 * Takes room in each group that has some, and returns the message without the others. `one` stays as it is, since the
 * transaction may run again.
 */
export function takeRoomWhereFree(room: Room, one: Routed, now: number): Routed {
  const full = room.size > 0 ? one.groups.filter((group) => !takeSpace(room, group, one, now)) : [];
  if (full.length === 0) return one;
  const overflows = full.filter(({ queue }) => queue?.rules.deadLettersRefused && queue.rules.deadLetter);
  const groups = one.groups.filter((group) => !full.includes(group) || overflows.includes(group));
  return { ...one, groups, overflows, placed: { id: 0, groups: 0, refused: true } };
}
