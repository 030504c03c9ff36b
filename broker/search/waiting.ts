import type { Counts } from "../../contract/groups.ts";
import { byGroup } from "../../contract/lists.ts";
import type { Waiting } from "../../contract/look/deliveries.ts";
import { isWaiting } from "../../contract/states.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type ConsumerRow, readConsumers } from "../../db/insight/consumers.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import { readOrderKeys } from "../../db/queue/order-keys.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { type Delivery, isSuspect, orderKeyName, refKey } from "../../domain/delivery.ts";
import type { Scope } from "../insight/scope.ts";
import { isLive } from "../insight/series.ts";
import { type Rivals, readRivals } from "./rivals.ts";

/** What keeps a group from handing out anything at all. */
function stopsGroup(
  { settings, backfill, breakerOpenedAt, pausedUntil }: StoredGroup,
  consumers: ConsumerRow[],
  now: number,
): Waiting[] {
  const reasons: Waiting[] = [];
  if (settings.paused) reasons.push({ reason: "paused" });
  if (breakerOpenedAt !== null) reasons.push({ reason: "breaker", since: isoTime(breakerOpenedAt) });
  if (pausedUntil !== null && pausedUntil > now)
    reasons.push({ reason: "consumer_pause", until: isoTime(pausedUntil) });
  if (backfill) reasons.push({ reason: "backfilling" });
  if (!consumers.some((consumer) => isLive(consumer, now))) {
    const lastSeenAt = consumers.reduce((latest, { seenAt }) => Math.max(latest, seenAt), 0);
    reasons.push({ reason: "no_consumer", lastSeenAt: isoTimeOrNull(lastSeenAt || null) });
  }
  return reasons;
}

/** What keeps a delivery waiting in a group that is handing out others. */
function slowsDelivery({ settings }: StoredGroup, counts: Counts, delivery: Delivery, rivals: Rivals): Waiting[] {
  const { maxInFlight, maxInFlightPerFairKey, ratePerSecond } = settings;
  const { fairKey } = delivery;
  const { inFlight, higher, otherKeys } = rivals;
  const reasons: Waiting[] = [];
  if (maxInFlight !== null && counts.processing >= maxInFlight) reasons.push({ reason: "max_in_flight", maxInFlight });
  if (maxInFlightPerFairKey !== null && fairKey !== "" && inFlight >= maxInFlightPerFairKey)
    reasons.push({ reason: "max_in_flight_per_fair_key", fairKey, maxInFlight: maxInFlightPerFairKey });
  if (ratePerSecond !== null) reasons.push({ reason: "rate_limit", ratePerSecond });
  if (isSuspect(delivery)) return [...reasons, { reason: "suspect" }];
  if (higher > 0) reasons.push({ reason: "priority", higher });
  if (otherKeys > 0) reasons.push({ reason: "fair_key", otherKeys });
  return reasons;
}

/** Returns, for any of these deliveries, the order key that holds it up if one does. */
async function readBlockers(view: Queryable, deliveries: readonly Delivery[]): Promise<(one: Delivery) => Waiting[]> {
  const blocked = deliveries.flatMap(({ groupId, orderKey, blocked }) =>
    blocked && orderKey !== null ? { groupId, orderKey } : [],
  );
  const keys = await readOrderKeys(view, [...new Map(blocked.map((key) => [orderKeyName(key), key])).values()]);
  const heads = await readDeliveries(
    view,
    keys.flatMap(({ groupId, headId }) => (headId === null ? [] : { groupId, messageId: headId })),
  );
  const headIds = new Map(keys.map((key) => [orderKeyName(key), key.headId]));
  const dead = new Set(heads.filter(({ state }) => state === "dead").map(refKey));
  return (delivery) => {
    const { groupId, orderKey } = delivery;
    if (!delivery.blocked || orderKey === null) return [];
    const headId = headIds.get(orderKeyName(delivery)) ?? null;
    const headState = headId !== null && dead.has(refKey({ groupId, messageId: headId })) ? "dead" : undefined;
    return [{ reason: "order_key", orderKey, headId: headId?.toString() ?? null, headState }];
  };
}

/** Every reason why each delivery that waits has not been handed out, by `refKey`. Its own reasons come first. */
export async function whyWaiting(
  view: Queryable,
  scope: Scope,
  deliveries: readonly Delivery[],
  now: number,
): Promise<Map<string, Waiting[]>> {
  const waiting = deliveries.filter(({ state }) => isWaiting(state));
  if (waiting.length === 0) return new Map();
  const groupIds = [...new Set(waiting.map(({ groupId }) => groupId))];
  const ready = waiting.filter(({ dueAt, blocked }) => dueAt <= now && !blocked);
  const [counts, consumers, rivalsOf, blockersOf] = await Promise.all([
    readCounts(view, groupIds),
    readConsumers(view, groupIds, 0).then(byGroup),
    readRivals(view, scope, ready),
    readBlockers(view, waiting),
  ]);
  const reasonsOf = (delivery: Delivery): Waiting[] => {
    const group = scope.groups.get(delivery.groupId);
    if (!group) return [];
    const delayed: Waiting[] = delivery.dueAt > now ? [{ reason: "not_due", until: isoTime(delivery.dueAt) }] : [];
    const own = [...delayed, ...blockersOf(delivery)];
    const ofGroup = counts.get(group.id) ?? zeroCounts();
    const slowed = own.length === 0 ? slowsDelivery(group, ofGroup, delivery, rivalsOf(delivery)) : [];
    const reasons = [...own, ...stopsGroup(group, consumers.get(group.id) ?? [], now), ...slowed];
    return reasons.length > 0 ? reasons : [{ reason: "in_line", pending: ofGroup.pending }];
  };
  return new Map(waiting.map((delivery) => [refKey(delivery), reasonsOf(delivery)]));
}
