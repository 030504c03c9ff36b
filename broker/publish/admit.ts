import { LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import { DEDUP_KEY, IDEMPOTENCY_KEY } from "../../db/queue/publish-keys.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { Draft } from "./draft.ts";
import { reachedGroups } from "./routing.ts";
import { dueAtOf, type Routed, storeMessages } from "./store.ts";
import { MayBeRepeat, type Slot, UsedKeys } from "./used-keys.ts";

export interface PublishRequest {
  topic: CachedTopic;
  drafts: Draft[];
  idempotency?: { key: string; digest: string; lookUp: boolean };
}

/** How many more pending deliveries each group with `overflow: "reject"` can take. */
type Room = Map<number, number>;

async function readRoom(t: Transition, topics: ReadonlySet<CachedTopic>): Promise<Room> {
  const limits = new Map<number, number>();
  for (const topic of topics) {
    for (const { id, settings } of topic.groups.values()) {
      if (settings.maxLength !== null && settings.overflow === "reject") limits.set(id, settings.maxLength);
    }
  }
  const counts = await readCounts(t.tx, [...limits.keys()]);
  return new Map([...limits].map(([id, limit]) => [id, limit - (counts.get(id)?.pending ?? 0)]));
}

/** Takes the room that the messages need, or none. */
function takeRoom(room: Room, routed: readonly Routed[], now: number): Problem | undefined {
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

/** Decides on one request in memory, so that a refusal leaves the others in its transaction untouched. */
function admit(
  { topic, drafts, idempotency }: PublishRequest,
  keys: UsedKeys,
  room: Room,
  now: number,
  accepted: Routed[],
): Slot[] | Problem {
  const earlier = idempotency && keys.find(topic, IDEMPOTENCY_KEY, idempotency.key);
  if (earlier) {
    if (earlier.digest === idempotency.digest) return earlier.slots;
    return new Problem(
      "idempotency_conflict",
      "This Idempotency-Key was used with a different body. Use a new key for a new request.",
    );
  }
  const slots: Slot[] = [];
  const routed: Routed[] = [];
  const firstUses = new Map<string, Slot>();
  let deliveries = 0;
  for (const draft of drafts) {
    const dedupKey = draft.fields?.dedupKey;
    const original = dedupKey && (firstUses.get(dedupKey) ?? keys.find(topic, DEDUP_KEY, dedupKey)?.slots[0]);
    if (original) {
      slots.push({ placed: original.placed, duplicate: true });
      continue;
    }
    const unknown = draft.fields?.onlyGroups?.find((name) => !topic.groups.has(name));
    if (unknown)
      return new Problem(
        "group_not_found",
        `"onlyGroups" names "${unknown}", which is not a group of "${topic.name}".`,
      );
    const groups = reachedGroups(topic, draft.fields, now);
    deliveries += groups.length;
    if (deliveries > LIMITS.deliveriesPerPublish) {
      return new Problem(
        "limit_exceeded",
        `This publish is over the limit of ${LIMITS.deliveriesPerPublish} deliveries. Send smaller batches.`,
      );
    }
    const slot = { placed: { id: 0, groups: 0 }, duplicate: false };
    slots.push(slot);
    routed.push({ topic, draft, groups, placed: slot.placed });
    if (dedupKey) firstUses.set(dedupKey, slot);
  }
  const full = takeRoom(room, routed, now);
  if (full) return full;
  for (const [dedupKey, slot] of firstUses) keys.add(topic, DEDUP_KEY, dedupKey, [slot]);
  if (idempotency) keys.add(topic, IDEMPOTENCY_KEY, idempotency.key, slots, idempotency.digest);
  accepted.push(...routed);
  return slots;
}

/** Stores the requests that can be stored, and answers each. */
export async function storeRequests(
  t: Transition,
  topics: ReadonlySet<CachedTopic>,
  requests: readonly PublishRequest[],
): Promise<(Slot[] | Problem)[]> {
  const [keys, room] = await Promise.all([UsedKeys.lock(t, requests), readRoom(t, topics)]);
  const accepted: Routed[] = [];
  const { now } = t;
  const answers = requests.map((request) => admit(request, keys, room, now, accepted));
  if (requests.some(({ idempotency }, index) => idempotency?.lookUp === false && answers[index] instanceof Problem))
    throw new MayBeRepeat();
  await storeMessages(t, accepted);
  keys.save();
  return answers;
}
