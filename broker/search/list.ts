import type { ListedDelivery } from "../../contract/look/deliveries.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readPublishTime } from "../../db/insight/find-messages.ts";
import { NO_GROUP } from "../../db/queue/windows.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import type { Scope } from "../insight/scope.ts";
import { factsOf, failuresOf, previewsOf } from "./present.ts";
import { type PageRequest, type ScanFilter, scanPage, scopeOfFilter } from "./scan/scan.ts";

const OF_MESSAGES = ["unrouted", "topic", "key", "text", "field", "equals", "from", "to"];

export interface DeliveryPage {
  deliveries: ListedDelivery[];
  nextCursor: string | null;
  searchedBackTo: string | null;
}

export function scopeOfList(ground: Ground, actor: Actor, filter: ScanFilter): Promise<Scope> {
  authorize(actor, "read", filter.topic);
  const [misfit] =
    Object.entries(filter).find(
      ([name, value]) => value !== undefined && value !== false && !OF_MESSAGES.includes(name),
    ) ?? [];
  if (filter.unrouted && misfit) {
    throw new Problem("invalid_request", `"${misfit}" cannot go with "unrouted": those messages have no delivery.`, {
      field: misfit,
      rule: "with_deliveries",
    });
  }
  return scopeOfFilter(ground, actor, filter);
}

export async function listDeliveries(
  ground: Ground,
  actor: Actor,
  { limit, cursor, ...filter }: ScanFilter & PageRequest,
): Promise<DeliveryPage> {
  const scope = await scopeOfList(ground, actor, filter);
  return ground.db.snapshot(async (view) => {
    const { deliveries, nextCursor, reachedId } = await scanPage(view, scope, filter, { limit, cursor });
    const [previews, failureOf, reachedAt] = await Promise.all([
      previewsOf(
        view,
        actor,
        scope,
        deliveries.map(({ messageId }) => messageId),
      ),
      failuresOf(view, deliveries),
      readPublishTime(view, reachedId),
    ]);
    const listed = deliveries.flatMap((delivery) => {
      const message = previews.get(delivery.messageId);
      if (!message) return [];
      const unrouted = delivery.groupId === NO_GROUP && { group: null, state: null, dueAt: message.publishedAt };
      return { ...message, ...factsOf(scope, delivery), ...failureOf(delivery), ...unrouted };
    });
    return { deliveries: listed, nextCursor, searchedBackTo: isoTimeOrNull(reachedAt) };
  });
}
