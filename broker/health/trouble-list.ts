import type { Trouble } from "../../contract/health.ts";
import { isoTime } from "../../contract/values.ts";
import type { NodeTrouble } from "../../db/health/node-troubles.ts";
import { type Actor, coversTopic, holds } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { ABOUT_ONE_TOPIC, TROUBLE_OVER_MS, troubleKey } from "../ground/troubles.ts";

/**
 * What nodes have refused or cut short in the last 5 minutes, the latest first, as far as the actor may see it.
 * With `topic`, only what concerns that topic or all topics. It checks no right, and never throws.
 */
export async function listTroubles({ troubles }: Ground, actor: Actor, topic?: string): Promise<Trouble[]> {
  const isAdmin = holds(actor, "admin") && actor.topics === null;
  const concerns = (name: string): boolean => coversTopic(actor, name) && (topic === undefined || topic === name);
  const visible = (await troubles.recent(TROUBLE_OVER_MS)).filter((one) => one.topic === null || concerns(one.topic));
  // A detail may name an alert channel, or a group of a topic that the door could not name.
  const keepsDetail = ({ reason, topic: name }: Trouble): boolean =>
    reason === "rate_limited" ? isAdmin : name !== null || actor.topics === null || !ABOUT_ONE_TOPIC.includes(reason);
  return addUp(visible).map(({ nodes: _, ...trouble }) =>
    keepsDetail(trouble) ? trouble : { ...trouble, detail: null },
  );
}

/** Joins what several nodes saw of one trouble. The latest comes first. */
export function addUp(troubles: NodeTrouble[]): (Trouble & { nodes: string[] })[] {
  const byKey = new Map<string, [NodeTrouble, ...NodeTrouble[]]>();
  for (const trouble of troubles.toSorted((a, b) => b.lastAt - a.lastAt)) {
    const key = troubleKey(trouble);
    if (!byKey.get(key)?.push(trouble)) byKey.set(key, [trouble]);
  }
  return [...byKey.values()].map((alike) => ({
    reason: alike[0].reason,
    topic: alike[0].topic,
    detail: alike[0].detail,
    count: alike.reduce((sum, { count }) => sum + count, 0),
    firstAt: isoTime(Math.min(...alike.map(({ firstAt }) => firstAt))),
    lastAt: isoTime(alike[0].lastAt),
    nodes: [...new Set(alike.map(({ node }) => node))].sort(),
  }));
}
