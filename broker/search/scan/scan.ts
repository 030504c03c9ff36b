import type { DeliveryFilter } from "../../../contract/filter.ts";
import { readFirstId, readLastId } from "../../../db/insight/find-messages.ts";
import { deliverySources, unroutedSources } from "../../../db/queue/windows.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Delivery, DeliveryRef } from "../../../domain/delivery.ts";
import type { Actor } from "../../access/actor.ts";
import type { Ground } from "../../ground/ground.ts";
import { readCursor, writeCursor } from "../../insight/cursor.ts";
import { requireBodies, type Scope, scopeOf } from "../../insight/scope.ts";
import { readIndexStarts } from "../content/find-content.ts";
import { filtersContent, readsBodies } from "../content/matching.ts";
import { deliveryCheck } from "./by-delivery.ts";
import { byContent, byKey, byList, byOperation, matchingMessages } from "./by-message.ts";
import { byWindow } from "./by-window.ts";
import { highestFirst, past, type ScanStep, type Search } from "./search.ts";

export const PAGE_MS = 200;
/** Enough to cross any range of ids without a match, so that a busy server does not cut an indexed page short. */
const LEAST_STEPS = 24;

export interface ScanFilter extends DeliveryFilter {
  /** Messages that no lasting group holds, as deliveries to `NO_GROUP`. */
  unrouted?: boolean;
}

export interface PageRequest {
  limit: number;
  cursor?: string;
}

export interface ScanPage {
  deliveries: Delivery[];
  nextCursor: string | null;
  /** The lowest message id that was searched. */
  reachedId: number;
}

function withImplied(filter: ScanFilter): ScanFilter {
  return {
    ...filter,
    state: filter.state ?? (filter.deadReason && "dead"),
    archived: filter.archived ?? (filter.operation === undefined ? false : "any"),
  };
}

async function boundsOf(view: Queryable, filter: ScanFilter, cursor?: string): Promise<Pick<Search, "below" | "low">> {
  if (cursor !== undefined) {
    const { low, ...below } = readCursor(cursor, "messageId", "groupId", "low");
    return { below, low };
  }
  // Nothing is attempted before it is published.
  const to = Math.min(filter.to ?? Number.POSITIVE_INFINITY, filter.lastAttemptTo ?? Number.POSITIVE_INFINITY);
  const [low, high] = await Promise.all([
    readFirstId(view, filter.from),
    readLastId(view, Number.isFinite(to) ? to : undefined),
  ]);
  return { below: past(high + 1), low };
}

/** Whether to start from what the messages hold. Without an index, a state or an error narrows the search more. */
async function startsFromContent({ view, scope, filter }: Search): Promise<boolean> {
  if (!filtersContent(filter) || (filter.operation ?? filter.key ?? filter.only) !== undefined) return false;
  if (filter.error === undefined && (filter.state ?? "succeeded") === "succeeded") return true;
  const starts = await readIndexStarts(view, scope.topicIds, filter.field);
  return scope.topicIds.every((id) => starts.get(id) === 0);
}

/** Starts from whichever other part of the filter narrows it most. */
async function candidates(search: Search, unrouted: boolean): Promise<AsyncGenerator<ScanStep>> {
  const { view, scope, filter } = search;
  if (unrouted) return byWindow(search, unroutedSources(scope.topicIds));
  if (filter.operation !== undefined) return byOperation(search, Number(filter.operation));
  if (filter.only !== undefined) return byList(search, filter.only);
  if (filter.key !== undefined) return byKey(search, filter.key);
  return byWindow(search, await deliverySources(view, scope.groupIds, filter));
}

async function* matches(search: Search, unrouted = false): AsyncGenerator<ScanStep> {
  const [check, fromContent] = await Promise.all([deliveryCheck(search), !unrouted && startsFromContent(search)]);
  for await (const { deliveries, reached } of fromContent ? byContent(search) : await candidates(search, unrouted)) {
    const kept = await check(deliveries.filter((one) => highestFirst(search.below, one) < 0));
    yield* matchingMessages(search, fromContent ? {} : search.filter, { deliveries: kept, reached });
  }
}

/**
 * One page, within a snapshot. It takes a bounded time, so it may be short or empty and yet not the last. A `hurried`
 * page keeps to that time even before it has made its least number of steps.
 */
export async function scanPage(
  view: Queryable,
  scope: Scope,
  given: ScanFilter,
  page: PageRequest & { hurried?: boolean },
): Promise<ScanPage> {
  const filter = withImplied(given);
  const { below, low } = await boundsOf(view, filter, page.cursor);
  const found: Delivery[] = [];
  const endingAt = ({ messageId, groupId }: DeliveryRef): ScanPage => ({
    deliveries: found.slice(0, page.limit),
    nextCursor: writeCursor(messageId, groupId, low),
    reachedId: messageId,
  });
  const stopAt = performance.now() + PAGE_MS;
  let steps = page.hurried || filtersContent(filter) ? LEAST_STEPS - 2 : 0;
  const search = { view, scope, filter, below, low, wanted: page.limit + 1 };
  for await (const { deliveries, reached } of matches(search, filter.unrouted)) {
    for (const delivery of deliveries) found.push(delivery);
    const last = found[page.limit - 1];
    if (last && found.length > page.limit) return endingAt(last);
    const midway = reached.messageId > low && reached.messageId < below.messageId;
    if (++steps > LEAST_STEPS && performance.now() > stopAt && midway) return endingAt(reached);
  }
  return { deliveries: found, nextCursor: null, reachedId: low };
}

/** The scope of a filter. It keeps to the actor's topics and sight of bodies; the caller checks the right. */
export function scopeOfFilter(ground: Ground, actor: Actor, filter: DeliveryFilter): Promise<Scope> {
  if (readsBodies(filter)) requireBodies(actor);
  return scopeOf(ground, actor, filter);
}
