import { SECOND_MS } from "../../contract/limits.ts";
import { readInstance, saveInstance } from "../../db/xxl/instances.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";
import { createGroupIfAbsent } from "../topics/put-group.ts";
import { checkTopicName, Refusals } from "./refusals.ts";

/** A stopping client gives its running handler 10 s. */
const GRACE_MS = 12 * SECOND_MS;
const PRESENT = { departedAt: null, releaseAt: null };

export interface Registration {
  appname: string;
  instanceUuid: string;
  /** Empty for an application that only produces. */
  topicList: string[];
}

/** This instance may pull nothing at all. */
export class NothingToPull extends Error {}

/** The instance's group on each of its topics. A topic that is refused does not keep it from the others. */
async function groupsOf(
  queue: QueueContext,
  actor: Actor,
  { appname, topicList }: Registration,
  refusals: Refusals,
): Promise<StoredGroup[]> {
  authorize(actor, topicList.length > 0 ? "consume" : ["publish", "consume"]);
  const groups: StoredGroup[] = [];
  for (const topic of new Set(topicList)) {
    await refusals.unlessRefused(topic, async () => {
      checkTopicName(topic);
      authorize(actor, "consume", topic, appname);
      const create = (): Promise<void> => createGroupIfAbsent(queue, actor, topic, appname, {});
      const { group } = await queue.engine.catalog.group(topic, appname, queue.options.autoCreate ? create : undefined);
      groups.push(group);
    });
  }
  return groups;
}

/** Creates the instance's groups and shows it as their consumer. */
export async function register(queue: QueueContext, actor: Actor, registration: Registration): Promise<void> {
  const { appname, instanceUuid: instance } = registration;
  const refusals = new Refusals();
  const groups = await groupsOf(queue, actor, registration, refusals);
  const topics = groups.map(({ topicName }) => topicName);
  await saveInstance(queue.db, { appname, instance }, topics, { seenAt: queue.clock.now(), ...PRESENT });
  for (const group of groups) queue.engine.consumerLog.notePull(group, { consumer: instance, version: null });
  refusals.throwIfAny("Some topics are left out.");
}

/** The groups that the instance may pull from; at least one. A client may pull before it registers. */
export async function pullableGroups(queue: QueueContext, actor: Actor, request: Registration): Promise<StoredGroup[]> {
  const refusals = new Refusals();
  const groups = await groupsOf(queue, actor, request, refusals);
  if (groups.length === 0) throw new NothingToPull(String(refusals));
  const name = { appname: request.appname, instance: request.instanceUuid };
  const known = new Map((await readInstance(queue.db, name)).map((row) => [row.topic, row]));
  const unknown = groups.map(({ topicName }) => topicName).filter((topic) => !known.has(topic));
  const seenAt = queue.clock.now();
  await saveInstance(queue.db, name, unknown, { seenAt, ...PRESENT }, { seenAt });
  const pullable = groups.filter(({ topicName }) => known.get(topicName)?.departedAt == null);
  if (pullable.length === 0) throw new NothingToPull("This instance has unregistered.");
  return pullable;
}

/**
 * A stopping client goes on pulling and abandons what it gets, so every node must know to give it nothing.
 * It leaves only the topics that the actor may consume, so that one service's token cannot stop another's instance.
 */
export async function unregister(queue: QueueContext, actor: Actor, registration: Registration): Promise<void> {
  const { appname, instanceUuid: instance, topicList } = registration;
  const known = (await readInstance(queue.db, { appname, instance })).map(({ topic }) => topic);
  const topics = new Set([...topicList, ...known.filter((topic) => coversTopic(actor, topic))]);
  authorize(actor, topics.size > 0 ? "consume" : ["publish", "consume"]);
  const refusals = new Refusals();
  const leaving: string[] = [];
  for (const topic of topics) {
    await refusals.unlessRefused(topic, () => {
      checkTopicName(topic);
      authorize(actor, "consume", topic, appname);
      leaving.push(topic);
    });
  }
  const now = queue.clock.now();
  const departed = { seenAt: now, departedAt: now, releaseAt: now + GRACE_MS };
  await saveInstance(queue.db, { appname, instance }, leaving, departed);
  refusals.throwIfAny("Some topics are left out.");
}
