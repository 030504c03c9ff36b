import { DAY_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { Name } from "../../contract/values.ts";
import { deleteDeparture, deleteDeparturesBefore, type Instance, saveDeparture } from "../../db/xxl/departures.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { type CachedGroup, cachedGroup } from "../engine/catalog/lookup.ts";
import { createGroupIfAbsent } from "../topics/put-group.ts";
import { attendanceOf } from "../upkeep/attendance.ts";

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
  broker: Broker,
  actor: Actor,
  { appname, topicList }: Registration,
): Promise<Subscribed> {
  authorize(actor, "consume");
  const subscribed: Subscribed = { groups: [], refusals: [] };
  for (const topic of new Set(topicList)) {
    try {
      checkTopicName(topic);
      authorize(actor, "consume", topic);
      const create = (): Promise<void> => createGroupIfAbsent(broker, actor, topic, appname, {});
      subscribed.groups.push(await cachedGroup(broker, topic, appname, broker.options.autoCreate ? create : undefined));
    } catch (error) {
      if (!(error instanceof Problem) || error.status >= 429) throw error;
      subscribed.refusals.push(`${topic}: ${error.message}`);
    }
  }
  return subscribed;
}

/** Creates the instance's groups and shows it as their consumer. Returns why any topic was refused. */
export async function register(broker: Broker, actor: Actor, registration: Registration): Promise<string[]> {
  const { groups, refusals } = await groupsOf(broker, actor, registration);
  await deleteDeparture(broker.db, registration);
  for (const { group } of groups) noteInstance(broker, group, registration);
  return refusals;
}

export function noteInstance(broker: Broker, group: CachedGroup["group"], { instanceUuid }: Instance): void {
  attendanceOf(broker).notePull(group, {
    consumer: instanceUuid,
    version: null,
    max: 0,
    leaseMs: null,
    autoAck: false,
  });
}

/** A stopping client goes on pulling and abandons what it gets, so every node must know to give it nothing. */
export async function unregister(broker: Broker, actor: Actor, instance: Instance): Promise<void> {
  authorize(actor, "consume");
  const now = broker.clock.now();
  await saveDeparture(broker.db, instance, now);
  await deleteDeparturesBefore(broker.db, now - DAY_MS);
}
