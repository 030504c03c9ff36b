import { lockTopicForChange } from "../../db/queue/catalog.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";
import { dispatcherOf } from "../consume/dispatcher.ts";
import { catalogOf } from "../engine/catalog/cache.ts";
import { topicNotFound } from "../engine/catalog/lookup.ts";

/** Tells this node at once of a committed change. Other nodes find it by the topic's version. */
export function announceChange(broker: Broker, topicName: string): void {
  catalogOf(broker).forget(topicName);
  dispatcherOf(broker).refresh(topicName);
}

/** Runs a change to a topic or its groups while no publish to it is in flight on any node. */
export async function changeTopic<Result>(
  broker: Broker,
  { id, name }: { id: number; name: string },
  work: (tx: Transaction, topic: StoredTopic) => Promise<Result>,
): Promise<Result> {
  const result = await broker.db.transaction(async (tx) => {
    const topic = await lockTopicForChange(tx, id);
    if (!topic) throw topicNotFound(name);
    return work(tx, topic);
  });
  announceChange(broker, name);
  return result;
}

/** Applies a PUT: a field that is left out stays, and null restores its default. */
export function withChange<Settings extends object>(
  current: Settings,
  defaults: Settings,
  change: { [Field in keyof Settings]?: Settings[Field] | null },
): Settings {
  const next = { ...current };
  for (const field of Object.keys(defaults) as (keyof Settings)[]) {
    if (change[field] !== undefined) next[field] = change[field] ?? defaults[field];
  }
  return next;
}

/** The settings that differ, for the audit log. */
export function differences<Settings extends object>(before: Settings, after: Settings): Partial<Settings> {
  const differs = ([field, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[field as keyof Settings]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Settings>;
}
