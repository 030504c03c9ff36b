import type { Evidence } from "../../contract/alerts.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { scopeOfTopics } from "../insight/scope.ts";
import { type MonitoredGroup, readMonitoredGroups } from "../overview/overview.ts";
import { getRelease, listReleases } from "../releases/releases.ts";

const WATCHER: Actor = { name: "glassmq:alerts", rights: ["read"], topics: null, seesBodies: false };
const RELEASES_WATCHED = 50;

/** What the rules are told about one group. */
export interface Reading extends MonitoredGroup {
  /** It is meant to wait: it is paused, or it will expire now that its one consumer has gone. */
  unattended: boolean;
  /** From the latest release that is still being judged, and made this group worse. */
  regression: Evidence | undefined;
}

async function readRegressions(ground: Ground): Promise<Map<string, Evidence>> {
  const { releases } = await listReleases(ground, WATCHER, { limit: RELEASES_WATCHED });
  const regressions = new Map<string, Evidence>();
  for (const { id, name, verdict, settled } of releases.toReversed()) {
    if (settled || verdict !== "regressed") continue;
    const { groups } = await getRelease(ground, WATCHER, id);
    for (const { topic, group, before, after, newErrors } of groups.filter((one) => one.verdict === "regressed")) {
      regressions.set(`${topic} ${group}`, {
        value: after.failureRate,
        threshold: null,
        cause: newErrors[0]?.title ?? null,
        release: { id, name, failureRateBefore: before.failureRate },
      });
    }
  }
  return regressions;
}

export async function takeReadings(ground: Ground): Promise<Reading[]> {
  const monitored = await readMonitoredGroups(ground, null);
  const { groups } = await scopeOfTopics(ground, null);
  const regressions = await readRegressions(ground);
  return monitored.map((group) => ({
    ...group,
    unattended: group.paused || (group.consumers === 0 && groups.get(group.groupId)?.settings.expiresAfterMs != null),
    regression: regressions.get(`${group.topic} ${group.name}`),
  }));
}
