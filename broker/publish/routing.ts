import { missedBy } from "../../contract/routing.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { MessageFields } from "../../domain/message.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";

function hasStarted({ startsFrom }: StoredGroup, now: number): boolean {
  return startsFrom === "earliest" || startsFrom === "latest" || Date.parse(startsFrom) <= now;
}

/** The groups that get a message published now. Naming them in `onlyGroups` overrides their filters. */
export function reachedGroups(topic: CachedTopic, fields: MessageFields | null, now: number): StoredGroup[] {
  if (fields?.onlyGroups) return fields.onlyGroups.flatMap((name) => topic.groups.get(name) ?? []);
  const reached: StoredGroup[] = [];
  for (const group of topic.groups.values()) {
    const { filter } = group.settings;
    if (hasStarted(group, now) && (!filter || missedBy(filter, fields?.routingKey, fields?.headers) === null))
      reached.push(group);
  }
  return reached;
}
