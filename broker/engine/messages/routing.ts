import { missedBy } from "../../../contract/routing.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { MessageFields } from "../../../domain/message.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { RouteTrace } from "../exchanges/router.ts";
import { NO_TOPOLOGY } from "../exchanges/topology.ts";
import type { Draft } from "./draft.ts";
import { routeByExchanges, type Targets } from "./exchange-routing.ts";

/** Where a message ended up. Its id stays 0 if it was not stored. */
export interface Placement {
  id: number;
  groups: number;
  partition?: number;
  offset?: number;
  /** A queue that it was routed to was full, and refused it. */
  refused?: true;
}

/** A message that is ready to be stored. */
export interface Routed extends Partial<Targets> {
  topic: CachedTopic;
  draft: Draft;
  groups: StoredGroup[];
  /** Those of its groups that are full, where it dies at once. */
  overflows?: StoredGroup[];
  /** Filled in when it is stored. */
  placed: Placement;
}

export function hasStarted({ startsFrom }: StoredGroup, now: number): boolean {
  return startsFrom === "earliest" || startsFrom === "latest" || Date.parse(startsFrom) <= now;
}

/** The groups that a plain publish now reaches by their filters. Naming them in `onlyGroups` overrides those. */
export function reachedGroups(topic: CachedTopic, fields: MessageFields | null, now: number): StoredGroup[] {
  if (fields?.onlyGroups) return fields.onlyGroups.flatMap((name) => topic.groups.get(name) ?? []);
  const reached: StoredGroup[] = [];
  for (const group of topic.plainGroups) {
    const { filter } = group.settings;
    if (hasStarted(group, now) && (!filter || missedBy(filter, fields?.routingKey, fields?.headers) === null))
      reached.push(group);
  }
  return reached;
}

export function route(topic: CachedTopic, draft: Draft, now: number, trace?: RouteTrace): Routed {
  const { fields } = draft;
  const placed = { id: 0, groups: 0 };
  if (fields?.onlyGroups || (fields?.exchange === undefined && topic.topology === NO_TOPOLOGY)) {
    return { topic, draft, groups: reachedGroups(topic, fields, now), placed };
  }
  const { groups, streams, delayed } = routeByExchanges(topic, fields, () => reachedGroups(topic, fields, now), trace);
  return { topic, draft, groups, streams, delayed, placed };
}

/** A plain publish is kept for later groups. What an exchange routes nowhere is dropped. */
export function isUnroutable({ draft, groups, streams }: Routed): boolean {
  return groups.length === 0 && !streams?.length && (draft.fields?.exchange !== undefined || draft.mandatory === true);
}
