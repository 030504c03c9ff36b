import type { DeliveryFilter } from "../../../contract/filter.ts";
import { readFirstId, readLastId } from "../../../db/insight/find-messages.ts";
import { deliverySources, unroutedSources } from "../../../db/queue/windows.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Delivery, DeliveryRef } from "../../../domain/delivery.ts";
import type { Actor } from "../../access/actor.ts";
import type { Ground } from "../../ground/ground.ts";
import { readCursor, writeCursor } from "../../insight/cursor.ts";
import { requireBodies, type Scope, scopeOf } from "../../insight/scope.ts";
import { byKey, byOperation, byText, matchingMessages } from "./by-message.ts";
import { byWindow } from "./by-window.ts";
import { highestFirst, matchesDelivery, past, type Search, type Stretch } from "./search.ts";

const PAGE_MS = 200;
/** Enough to cross any stretch of ids without a match, so that a busy server does not cut an indexed page short. */
const LEAST_STRETCHES = 24;

export interface ScanFilter extends DeliveryFilter {
  /** Messages that matched no group, as deliveries to `NO_GROUP`. */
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

/** Starts from whichever part of the filter narrows it most. */
async function candidates(search: Search, unrouted = false): Promise<AsyncGenerator<Stretch>> {
  const { view, scope, filter } = search;
  if (unrouted) return byWindow(search, unroutedSources(scope.topicIds));
  if (filter.operation !== undefined) return byOperation(search, Number(filter.operation));
  if (filter.key !== undefined) return byKey(search, filter.key);
  const narrowed = filter.error !== undefined || (filter.state ?? "succeeded") !== "succeeded";
  if (filter.text !== undefined && !narrowed) return byText(search, filter.text);
  return byWindow(search, await deliverySources(view, scope.groupIds, filter));
}

async function* matches(search: Search, unrouted?: boolean): AsyncGenerator<Stretch> {
  for await (const { deliveries, reached } of await candidates(search, unrouted)) {
    const kept = deliveries.filter((one) => highestFirst(search.below, one) < 0 && matchesDelivery(search.filter, one));
    yield* matchingMessages(search, { deliveries: kept, reached });
  }
}

/** One page, within a snapshot. It takes a bounded time, so it may be short or empty and yet not the last. */
export async function scanPage(view: Queryable, scope: Scope, given: ScanFilter, page: PageRequest): Promise<ScanPage> {
  const filter = withImplied(given);
  const { below, low } = await boundsOf(view, filter, page.cursor);
  const found: Delivery[] = [];
  const endingAt = ({ messageId, groupId }: DeliveryRef): ScanPage => ({
    deliveries: found.slice(0, page.limit),
    nextCursor: writeCursor(messageId, groupId, low),
    reachedId: messageId,
  });
  const stopAt = performance.now() + PAGE_MS;
  let stretches = filter.text === undefined ? 0 : LEAST_STRETCHES;
  const search = { view, scope, filter, below, low, wanted: page.limit + 1 };
  for await (const { deliveries, reached } of matches(search, filter.unrouted)) {
    for (const delivery of deliveries) found.push(delivery);
    const last = found[page.limit - 1];
    if (last && found.length > page.limit) return endingAt(last);
    const midway = reached.messageId > low && reached.messageId < below.messageId;
    if (++stretches > LEAST_STRETCHES && performance.now() > stopAt && midway) return endingAt(reached);
  }
  return { deliveries: found, nextCursor: null, reachedId: low };
}

/** The scope of a filter. It keeps to the actor's topics and sight of bodies; the caller checks the right. */
export function scopeOfFilter(ground: Ground, actor: Actor, filter: DeliveryFilter): Promise<Scope> {
  if (filter.text !== undefined) requireBodies(actor);
  return scopeOf(ground, actor, filter);
}

/** Pages through the deliveries that match, highest id first, locking nothing. */
export async function scanDeliveries(
  ground: Ground,
  actor: Actor,
  filter: DeliveryFilter,
  page: PageRequest,
): Promise<ScanPage> {
  const scope = await scopeOfFilter(ground, actor, filter);
  return ground.db.snapshot((view) => scanPage(view, scope, filter, page));
}
