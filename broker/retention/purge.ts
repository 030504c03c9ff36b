import { deleteGroupRows, hasGroupCatchingUp, lockLeftovers } from "../../db/retention/purge.ts";
import type { GroupAges } from "../../db/retention/survey.ts";
import { DELETED_GROUP_KEPT_MS } from "../engine/catalog/cache.ts";
import type { Engine } from "../engine/engine.ts";
import { deleteDeliveries, STEP, type Sweep, sweepStep } from "./sweep.ts";

/** Deletes what a deleted group has left, and at last its own row. */
export function groupPurge(engine: Engine, { id, topicId, deletedAt }: GroupAges): Sweep {
  return () =>
    sweepStep(engine, async (t) => {
      const { leases, deliveries } = await lockLeftovers(t.tx, id, STEP);
      // Not `topicStep`: where groups come and go all the time, the topic would always have changed since the plan.
      if (deliveries.length > 0 && (await hasGroupCatchingUp(t.tx, topicId))) return false;
      for (const lease of leases) t.useLease(lease);
      await deleteDeliveries(t, deliveries);
      if (deliveries.length > 0) return true;
      return t.now >= (deletedAt ?? 0) + DELETED_GROUP_KEPT_MS && deleteGroupRows(t.tx, id, STEP);
    });
}
