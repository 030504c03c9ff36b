import { Problem } from "../../../contract/problem.ts";
import { readCounts } from "../../../db/queue/ledger.ts";
import type { Queryable } from "../../../db/session.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { dueAtOf } from "./draft.ts";
import type { Routed } from "./routing.ts";

/** How many more pending deliveries each group with `overflow: "reject"` can take, by its id. */
export type Room = Map<number, number>;

export async function readRoom(db: Queryable, groups: Iterable<StoredGroup>): Promise<Room> {
  const limits = new Map<number, number>();
  for (const { id, settings } of groups)
    if (settings.maxLength !== null && settings.overflow === "reject") limits.set(id, settings.maxLength);
  const counts = await readCounts(db, [...limits.keys()]);
  return new Map([...limits].map(([id, limit]) => [id, limit - (counts.get(id)?.pending ?? 0)]));
}

/** Takes the room that the messages need, or none. */
export function takeRoom(room: Room, routed: readonly Routed[], now: number): Problem | undefined {
  if (room.size === 0) return undefined;
  const needed = new Map<StoredGroup, number>();
  for (const { draft, groups } of routed) {
    if (dueAtOf(draft, now) > now) continue;
    for (const group of groups) if (room.has(group.id)) needed.set(group, (needed.get(group) ?? 0) + 1);
  }
  for (const [{ id, name, settings }, count] of needed) {
    if (count <= (room.get(id) ?? 0)) continue;
    const detail = `The group "${name}" would be over its maxLength of ${settings.maxLength}, so nothing was stored.`;
    return new Problem("group_full", `${detail} Try again when its consumers have caught up.`, { group: name });
  }
  for (const [{ id }, count] of needed) room.set(id, (room.get(id) ?? 0) - count);
  return undefined;
}
