import type { Counts } from "../../contract/groups.ts";
import type { NotReached, Waiting } from "../../contract/look/deliveries.ts";
import { missedBy } from "../../contract/routing.ts";
import { isWaiting } from "../../contract/states.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type ConsumerRow, readConsumers, readHeadId } from "../../db/insight/consumers.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import type { Queryable } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { zeroCounts } from "../../domain/counts.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { MessageHead } from "../../domain/message.ts";
import { byGroup } from "../insight/rates.ts";
import type { Scope } from "../insight/scope.ts";
import { isLive } from "../insight/series.ts";

function heldByGroup(
  { settings, backfill }: StoredGroup,
  counts: Counts,
  consumers: ConsumerRow[],
  now: number,
): Waiting {
  const { paused, maxInFlight, ratePerSecond } = settings;
  if (paused) return { reason: "paused" };
  if (backfill) return { reason: "backfilling" };
  if (!consumers.some((consumer) => isLive(consumer, now))) {
    const lastSeenAt = consumers.reduce((latest, { seenAt }) => Math.max(latest, seenAt), 0);
    return { reason: "no_consumer", lastSeenAt: isoTimeOrNull(lastSeenAt || null) };
  }
  if (maxInFlight !== null && counts.processing >= maxInFlight) return { reason: "max_in_flight", maxInFlight };
  if (ratePerSecond !== null) return { reason: "rate_limit", ratePerSecond };
  return { reason: "in_line", pending: counts.pending };
}

/** Why each of a message's deliveries that waits has not been handed out, by group. */
export async function whyWaiting(
  view: Queryable,
  scope: Scope,
  deliveries: readonly Delivery[],
  now: number,
): Promise<Map<number, Waiting>> {
  const waiting = deliveries.filter(({ state }) => isWaiting(state));
  if (waiting.length === 0) return new Map();
  const groupIds = waiting.map(({ groupId }) => groupId);
  const [counts, consumers] = await Promise.all([
    readCounts(view, groupIds),
    readConsumers(view, groupIds, 0).then(byGroup),
  ]);
  const reasonOf = async (delivery: Delivery, group: StoredGroup): Promise<Waiting> => {
    const { dueAt, blocked, orderKey } = delivery;
    if (dueAt > now) return { reason: "not_due", until: isoTime(dueAt) };
    if (!blocked || orderKey === null)
      return heldByGroup(group, counts.get(group.id) ?? zeroCounts(), consumers.get(group.id) ?? [], now);
    return { reason: "order_key", orderKey, headId: (await readHeadId(view, delivery, orderKey))?.toString() ?? null };
  };
  const reasons = new Map<number, Waiting>();
  await Promise.all(
    waiting.map(async (delivery) => {
      const group = scope.groups.get(delivery.groupId);
      if (group) reasons.set(group.id, await reasonOf(delivery, group));
    }),
  );
  return reasons;
}

/** Why a group has no delivery of a message. */
export function whyNotReached(group: StoredGroup, { id, publishedAt, fields }: MessageHead): NotReached["reason"] {
  if (fields?.onlyGroups && !fields.onlyGroups.includes(group.name)) return "onlyGroups";
  const missed = fields?.onlyGroups ? null : missedBy(group.settings.filter, fields?.routingKey ?? "", fields?.headers);
  if (missed) return missed;
  if (group.backfill && id > group.backfill.afterId && id <= group.backfill.lastId) return "backfilling";
  const lookedBack = group.startsFrom === "earliest" || Date.parse(group.startsFrom) <= publishedAt;
  return group.createdAt >= publishedAt && !lookedBack ? "createdLater" : "removed";
}
