import { DAY_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { Name } from "../../contract/values.ts";
import { deleteDeparture, deleteDeparturesBefore, type Instance, saveDeparture } from "../../db/xxl/departures.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { CachedGroup } from "../engine/catalog/cache.ts";
import type { QueueContext } from "../engine/engine.ts";
import { createGroupIfAbsent } from "../topics/put-group.ts";

export interface Registration extends Instance {
  topicList: string[];
}

export interface Subscribed {
  groups: CachedGroup[];
  /** Why each of the other topics cannot be pulled. */
  refusals: string[];
}

function checkTopicName(topic: string): void {
  const fault = Name.safeParse(topic).error?.issues[0]?.message;
  if (fault) throw new Problem("invalid_request", `A topic's name ${fault}.`);
}

/** The instance's group on each of its topics. A topic that is refused does not keep it from the others. */
export async function groupsOf(
  queue: QueueContext,
  actor: Actor,
  { appname, topicList }: Registration,
): Promise<Subscribed> {
  authorize(actor, "consume");
  const subscribed: Subscribed = { groups: [], refusals: [] };
  for (const topic of new Set(topicList)) {
    try {
      checkTopicName(topic);
      authorize(actor, "consume", topic, appname);
      const create = (): Promise<void> => createGroupIfAbsent(queue, actor, topic, appname, {});
      subscribed.groups.push(
        await queue.engine.catalog.group(topic, appname, queue.options.autoCreate ? create : undefined),
      );
    } catch (error) {
      if (!(error instanceof Problem) || error.status >= 429) throw error;
      subscribed.refusals.push(`${topic}: ${error.message}`);
    }
  }
  return subscribed;
}

/** Creates the instance's groups and shows it as their consumer. Returns why any topic was refused. */
export async function register(queue: QueueContext, actor: Actor, registration: Registration): Promise<string[]> {
  const { groups, refusals } = await groupsOf(queue, actor, registration);
  await deleteDeparture(queue.db, registration);
  for (const { group } of groups) noteInstance(queue, group, registration);
  return refusals;
}

export function noteInstance(queue: QueueContext, group: CachedGroup["group"], { instanceUuid }: Instance): void {
  queue.engine.consumerLog.notePull(group, {
    consumer: instanceUuid,
    version: null,
  });
}

/** A stopping client goes on pulling and abandons what it gets, so every node must know to give it nothing. */
export async function unregister(queue: QueueContext, actor: Actor, instance: Instance): Promise<void> {
  authorize(actor, "consume");
  const now = queue.clock.now();
  await saveDeparture(queue.db, instance, now);
  await deleteDeparturesBefore(queue.db, now - DAY_MS);
}
