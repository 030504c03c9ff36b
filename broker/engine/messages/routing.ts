import { missedBy } from "../../../contract/routing.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { MessageFields } from "../../../domain/message.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { Draft } from "./draft.ts";

/** Where a message ended up. */
export interface Placement {
  id: number;
  groups: number;
  partition?: number;
  offset?: number;
}

/** A message that is ready to be stored. */
export interface Routed {
  topic: CachedTopic;
  draft: Draft;
  groups: StoredGroup[];
  /** Filled in when it is stored. */
  placed: Placement;
}

export function hasStarted({ startsFrom }: StoredGroup, now: number): boolean {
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

export function route(topic: CachedTopic, draft: Draft, now: number): Routed {
  return { topic, draft, groups: reachedGroups(topic, draft.fields, now), placed: { id: 0, groups: 0 } };
}
