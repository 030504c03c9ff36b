import type { GroupFigures, Overview } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import { readTopErrors } from "../../db/insight/errors.ts";
import type { Actor } from "../access/actor.ts";
import { causesOf, SHORT_SAMPLE } from "../causes/causes.ts";
import type { Ground } from "../ground/ground.ts";
import { groupedBy, percentileMs } from "../insight/rates.ts";
import { type About, readableScope, scopeOfTopics } from "../insight/scope.ts";
import { findAttention } from "./attention.ts";
import { figuresOf, readVitals, recentSpan, type Vitals } from "./vitals.ts";

function groupFigures(vitals: Vitals, now: number): GroupFigures {
  const { topicName, name, settings } = vitals.group;
  return { topic: topicName, name, paused: settings.paused, ...figuresOf([vitals], now) };
}

export async function getOverview(ground: Ground, actor: Actor, about: About): Promise<Overview> {
  const scope = await readableScope(ground, actor, about);
  const { now, vitals } = await readVitals(ground, scope, false);
  const byTopic = groupedBy(vitals, ({ group }) => group.topicId);
  const topics = [...scope.topics.values()].map(({ id, name }) => {
    const groups = byTopic.get(id) ?? [];
    return { name, ...figuresOf(groups, now), groups: groups.map((one) => groupFigures(one, now)) };
  });
  return { at: isoTime(now), ...(await findAttention(ground.db, vitals, now)), topics };
}

/** `died` and the handler times cover the same 5 minutes as the rates. */
export interface MonitoredGroup extends GroupFigures {
  groupId: number;
  died: number;
  p50Ms: number | null;
  p99Ms: number | null;
}

/** For alerts and metrics: every live group of these topics, or of all. It checks no right. */
export async function readMonitoredGroups(ground: Ground, topics: readonly string[] | null): Promise<MonitoredGroup[]> {
  const { now, vitals } = await readVitals(ground, await scopeOfTopics(ground, topics), true);
  return vitals.map((one) => ({
    ...groupFigures(one, now),
    groupId: one.group.id,
    died: one.recent.died,
    p50Ms: percentileMs(one.recent, 0.5),
    p99Ms: percentileMs(one.recent, 0.99),
  }));
}

/** The title of a group's commonest error in the last 5 minutes. */
export async function readRecentError(ground: Ground, groupId: number): Promise<string | null> {
  const [error] = await readTopErrors(ground.db, [groupId], recentSpan(ground.clock.now()), 1);
  return error ? (await causesOf(ground.db, [error], SHORT_SAMPLE))(error).title : null;
}
