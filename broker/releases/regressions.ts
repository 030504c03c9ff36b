import type { ReleaseMarker } from "../../contract/look/figures.ts";
import type { Reason } from "../../contract/look/reasons.ts";
import { type Comparison, readRegressions } from "../../db/insight/release-groups.ts";
import type { Queryable } from "../../db/session.ts";
import { markerOf } from "../insight/markers.ts";
import { reasonsOf } from "./present.ts";

export interface Regression {
  release: ReleaseMarker;
  /** Never empty. */
  reasons: Reason[];
  comparison: Comparison;
}

/** By group, its latest regression in a release that is still watched, with the reasons that held after `since`. */
export async function readCurrentRegressions(db: Queryable, since: number): Promise<Map<number, Regression>> {
  const regressions = new Map<number, Regression>();
  for (const { groupId, releaseId, name, at, comparison } of await readRegressions(db)) {
    const reasons = reasonsOf(at, "regressed", comparison).filter(({ until }) => {
      const end = until ?? comparison.endedAt;
      return !end || Date.parse(end) > since;
    });
    if (reasons.length > 0)
      regressions.set(groupId, { release: markerOf({ id: releaseId, name, at }), reasons, comparison });
  }
  return regressions;
}
