import type { LRUCache } from "lru-cache";
import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import { DEDUP_KEY, IDEMPOTENCY_KEY, type PublishKeyRef } from "../../../db/queue/publish-keys.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { Transition } from "../deliveries/transition.ts";
import type { Draft } from "./draft.ts";
import { exchangeFault } from "./exchange-routing.ts";
import { PUBLISH_RESULTS, type PublishResult } from "./publish-results.ts";
import { type Room, readRoom, rejectsWhenFull, takeRoom, takeRoomWhereFree } from "./room.ts";
import { isUnroutable, type Routed, route } from "./routing.ts";
import { type Idempotency, UsedKeys } from "./used-keys.ts";

/** Messages that are stored together or not at all, unless they are `independent`. */
export interface PublishRequest {
  topic: CachedTopic;
  drafts: Draft[];
  idempotency?: Idempotency;
  /**
   * Each has its own outcome, and a full group refuses only its own delivery. The answer stops short of a message that
   * cannot be taken now; if that is the first, the answer is its refusal.
   */
  independent?: boolean;
}

export type PublishAnswer = PublishResult[] | Problem;

/** The ids of the topics in which a dedup key has lately come again. */
export type RepeatingTopics = LRUCache<number, true>;

type Keys = UsedKeys<PublishResult[]>;

/** Publish requests with the groups that their messages go to. */
export interface RoutedRequests {
  requests: { request: PublishRequest; routed: Routed[] | Problem }[];
  reached: Map<StoredGroup, CachedTopic>;
}

function faultOf(topic: CachedTopic, { fields }: Draft): Problem | undefined {
  if (fields?.exchange !== undefined && !fields.onlyGroups) return exchangeFault(topic, fields.exchange);
  const unknown = fields?.onlyGroups?.find((name) => !topic.groups.has(name));
  if (!unknown) return undefined;
  return new Problem("group_not_found", `"onlyGroups" names "${unknown}", which is not a group of "${topic.name}".`, {
    field: "onlyGroups",
    rule: "exists",
    value: unknown,
  });
}

function tooManyDeliveries(): Problem {
  const detail = `This publish is over the limit of ${LIMITS.deliveriesPerPublish} deliveries. Send smaller batches.`;
  return new Problem("limit_exceeded", detail);
}

function routeRequest({ topic, drafts, independent }: PublishRequest, now: number): Routed[] | Problem {
  const routed: Routed[] = [];
  let deliveries = 0;
  for (const draft of drafts) {
    const one = route(topic, draft, now);
    deliveries += one.groups.length;
    const fault = faultOf(topic, draft) ?? (deliveries > LIMITS.deliveriesPerPublish && tooManyDeliveries());
    if (fault) return independent && routed.length > 0 ? routed : fault;
    routed.push(one);
  }
  return routed;
}

export function routeRequests(requests: readonly PublishRequest[], now: number): RoutedRequests {
  const all: RoutedRequests = { requests: [], reached: new Map() };
  for (const request of requests) {
    const routed = routeRequest(request, now);
    all.requests.push({ request, routed });
    if (routed instanceof Problem) continue;
    for (const { groups } of routed) for (const group of groups) all.reached.set(group, request.topic);
  }
  return all;
}

function idempotencyKeyOf({ topic, idempotency }: PublishRequest): PublishKeyRef[] {
  return idempotency ? [{ topicId: topic.id, kind: IDEMPOTENCY_KEY, key: idempotency.key }] : [];
}

function dedupKeysOf({ topic, drafts }: PublishRequest): PublishKeyRef[] {
  const refs: PublishKeyRef[] = [];
  for (const { fields } of drafts)
    if (fields?.dedupKey) refs.push({ topicId: topic.id, kind: DEDUP_KEY, key: fields.dedupKey });
  return refs;
}

function earlierAnswer({ topic, idempotency }: PublishRequest, keys: Keys, now: number): PublishAnswer | undefined {
  return idempotency && keys.repeatAnswer(topic, idempotency, now);
}

function admitNew(
  { topic, idempotency }: PublishRequest,
  routed: Routed[],
  keys: Keys,
  room: Room,
  now: number,
  accepted: Routed[],
): PublishAnswer {
  const originals: Routed[] = [];
  const firstUses = new Map<string, PublishResult>();
  const results = routed.map((one): PublishResult => {
    const dedupKey = one.draft.fields?.dedupKey;
    const first = dedupKey && (firstUses.get(dedupKey) ?? keys.firstAnswer(topic, dedupKey, now)?.[0]);
    if (first) return { placed: first.placed, duplicate: true };
    const result = { placed: one.placed, duplicate: false };
    originals.push(one);
    if (dedupKey && !isUnroutable(one)) firstUses.set(dedupKey, result);
    return result;
  });
  const full = takeRoom(room, originals, now);
  if (full) return full;
  for (const [dedupKey, result] of firstUses) keys.add(topic, DEDUP_KEY, dedupKey, [result]);
  if (idempotency) keys.add(topic, IDEMPOTENCY_KEY, idempotency.key, results, idempotency.digest);
  accepted.push(...originals);
  return results;
}

function admitEach(routed: Routed[], room: Room, now: number, accepted: Routed[]): PublishAnswer {
  return routed.map((asked) => {
    const one = takeRoomWhereFree(room, asked, now);
    if (!one.placed.refused || one.groups.length > 0 || one.streams?.length) accepted.push(one);
    return { placed: one.placed, duplicate: false };
  });
}

/**
 * Decides on each request in memory, before anything is written, so that a refusal leaves the others untouched.
 * Keys are nearly always new, so a first run looks an idempotency key up only if its request is refused, and dedup keys
 * only if their topic has had a repeat lately or a group could be full.
 */
export async function admit(
  t: Transition,
  { requests, reached }: RoutedRequests,
  repeating: RepeatingTopics,
): Promise<{ answers: PublishAnswer[]; accepted: Routed[]; keys: Keys }> {
  const keys = new UsedKeys(t.tx, PUBLISH_RESULTS);
  const bounded = [...reached.keys()].filter(rejectsWhenFull);
  const mayBeFull = bounded.length > 0;
  const coming = mayBeFull ? requests.flatMap(({ request }) => request.drafts) : [];
  const wanted = requests.flatMap(({ request }) => [
    ...(t.isRerun || repeating.has(request.topic.id) || mayBeFull ? dedupKeysOf(request) : []),
    ...(t.isRerun ? idempotencyKeyOf(request) : []),
  ]);
  const [room, found] = await Promise.all([readRoom(t, bounded, coming), keys.lookUp(wanted)]);
  for (const { kind, topicId } of found) if (kind === DEDUP_KEY) repeating.set(topicId, true);
  const accepted: Routed[] = [];
  const { now } = t;
  const answers = requests.map(({ request, routed }) => {
    const earlier = earlierAnswer(request, keys, now);
    if (earlier || routed instanceof Problem) return earlier ?? (routed as Problem);
    return request.independent
      ? admitEach(routed, room, now, accepted)
      : admitNew(request, routed, keys, room, now, accepted);
  });
  for (const [index, { request }] of requests.entries()) {
    const answer = answers[index];
    if (!(answer instanceof Problem) || !request.idempotency) continue;
    await keys.lookUp(idempotencyKeyOf(request));
    answers[index] = earlierAnswer(request, keys, now) ?? answer;
  }
  return { answers, accepted, keys };
}
