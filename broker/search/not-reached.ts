import type { NotReached } from "../../contract/look/deliveries.ts";
import { missedBy } from "../../contract/routing.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { MessageHead } from "../../domain/message.ts";
import { hasStarted } from "../engine/messages/routing.ts";

/** Why a group has no delivery of a message. */
export function whyNotReached(group: StoredGroup, { id, publishedAt, fields }: MessageHead): NotReached["reason"] {
  if (fields?.onlyGroups && !fields.onlyGroups.includes(group.name)) return "onlyGroups";
  const missed = fields?.onlyGroups ? null : missedBy(group.settings.filter, fields?.routingKey ?? "", fields?.headers);
  if (missed) return missed;
  if (group.backfill && id > group.backfill.afterId && id <= group.backfill.lastId) return "backfilling";
  const lookedBack = group.startsFrom === "earliest" || Date.parse(group.startsFrom) <= publishedAt;
  if (group.createdAt >= publishedAt && !lookedBack) return "createdLater";
  return fields?.onlyGroups || hasStarted(group, publishedAt) ? "removed" : "notStarted";
}
