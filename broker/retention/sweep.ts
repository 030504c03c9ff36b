import { isLockRefused } from "../../db/errors.ts";
import { isTemporary, type StoredTopic } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { holdTopic } from "../engine/catalog/verify.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { Engine } from "../engine/engine.ts";

/** The rows that one transaction of a sweep deals with. */
export const STEP = 1000;

/** Takes one small step, and returns whether another should follow. */
export type Sweep = () => Promise<boolean>;

/** A step never waits for a lock, which would hold up the sweeps of other topics. The next plan tries it again. */
export function sweepStep(engine: Engine, work: (t: Transition) => Promise<boolean>): Promise<boolean> {
  return engine.transact(work, false).catch((error: unknown) => (isLockRefused(error) ? false : Promise.reject(error)));
}

/**
 * A step that runs only if the topic and its groups are as they were when it was read. They then stay so until the
 * commit: nothing is removed under a setting that has been raised, or from under a new group that is about to catch up.
 */
export function topicStep(
  engine: Engine,
  topic: StoredTopic,
  work: (t: Transition) => Promise<boolean>,
): Promise<boolean> {
  return sweepStep(engine, async (t) => {
    const stamp = await holdTopic(t.tx, topic);
    return stamp?.version === topic.version && work(t);
  });
}

/** Repeats `remove`, which returns how many rows it dealt with, until that is less than a full step. */
export function removal(engine: Engine, topic: StoredTopic, remove: (t: Transition) => Promise<number>): Sweep {
  return () => topicStep(engine, topic, async (t) => (await remove(t)) === STEP);
}

/** Deletes locked deliveries of one group. A temporary group only looks on, so it takes no message from a later one. */
export async function deleteDeliveries(t: Transition, deliveries: readonly Delivery[]): Promise<void> {
  await t.loadGroupsOf(deliveries);
  t.keepsMessages = deliveries.some(({ groupId }) => isTemporary(t.group(groupId)));
  for (const delivery of deliveries) t.move(delivery, null);
}
