import { readTopicVersions } from "../../db/queue/catalog.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";

/** The rows that one transaction of a sweep deals with. */
export const STEP = 1000;

/** Takes one small step, and returns whether another should follow. */
export type Sweep = () => Promise<boolean>;

/**
 * Whether the topic and its groups are as they were when it was read. If so they stay so until the commit: nothing is
 * removed under a setting that has been raised, or from under a new group that is about to catch up.
 */
export async function holdTopic(tx: Transaction, topic: StoredTopic): Promise<boolean> {
  return (await readTopicVersions(tx, [topic.id], true)).get(topic.id) === topic.version;
}

/** Repeats `remove`, which returns how many rows it dealt with, until that is less than a full step. */
export function removal(broker: Broker, topic: StoredTopic, remove: (tx: Transaction) => Promise<number>): Sweep {
  return () => broker.db.transaction(async (tx) => (await holdTopic(tx, topic)) && (await remove(tx)) === STEP);
}
