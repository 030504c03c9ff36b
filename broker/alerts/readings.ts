import type { Evidence } from "../../contract/alerts.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { isHeld } from "../../db/insight/watched-groups.ts";
import type { Ground } from "../ground/ground.ts";
import { type MonitoredGroup, readMonitoredGroups } from "../overview/monitored.ts";
import { type Regression, readCurrentRegressions } from "../releases/regressions.ts";
import { RELEASES_TASK } from "../releases/tasks.ts";

/** A regression that was over before the next check is still told. */
const TOLD_FOR_MS = MINUTE_MS;

/** What the rules are told about one group. */
export interface Reading extends MonitoredGroup {
  /** It is meant to wait: it is paused, or it will expire now that its one consumer has gone. */
  unattended: boolean;
  held: boolean;
  /** From the latest release that is still watched, and made this group worse. */
  regression: Evidence | undefined;
}

function evidenceOf({ release: { id, name }, reasons: [reason], comparison }: Regression): Evidence {
  const { before, after, risenErrors, newErrors } = comparison;
  return {
    value: after.failureRate,
    threshold: null,
    cause: reason?.rate === undefined ? null : ((risenErrors?.[0] ?? newErrors[0])?.title ?? null),
    release: { id, name, failureRateBefore: before.failureRate },
    // The next release ends a reason too.
    reason: reason && { ...reason, until: reason.until ?? comparison.endedAt ?? null },
  };
}

export async function takeReadings(ground: Ground): Promise<Reading[]> {
  await ground.upkeep.catchUp(RELEASES_TASK);
  const monitored = await readMonitoredGroups(ground, null);
  const now = ground.clock.now();
  const regressions = await readCurrentRegressions(ground.db, now - TOLD_FOR_MS);
  return monitored.map((one) => {
    const regression = regressions.get(one.group.id);
    return {
      ...one,
      unattended: one.group.paused || (one.consumers === 0 && one.group.temporary),
      held: isHeld(one.group, now),
      regression: regression && evidenceOf(regression),
    };
  });
}
