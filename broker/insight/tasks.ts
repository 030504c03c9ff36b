import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { pruneConsumers, pruneEpisodes, pruneErrors, pruneSeries } from "../../db/insight/prune.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { CHARTS_TASK, foldActivity, rollUp } from "./fold.ts";
import { shrinkActivity } from "./shrink-activity.ts";
import { floorTo, KEPT_MS, TIERS } from "./steps.ts";

async function pruneCharts({ db, clock }: Ground): Promise<boolean> {
  const now = clock.now();
  // A chart's first step may begin a little before the time that was asked for.
  const cuts = TIERS.map(({ step, keptMs }) => ({ step, before: floorTo(now - keptMs, HOUR_MS) - HOUR_MS }));
  return (
    (await pruneSeries(db, cuts)) ||
    (await pruneConsumers(db, now - DAY_MS)) ||
    (await pruneEpisodes(db, now - KEPT_MS))
  );
}

export function insightTasks(ground: Ground): UpkeepTask[] {
  return [
    { name: CHARTS_TASK, everyMs: 500, step: () => foldActivity(ground) },
    { name: "roll-up", everyMs: 10 * SECOND_MS, step: () => rollUp(ground) },
    { name: "prune-charts", everyMs: MINUTE_MS, step: () => pruneCharts(ground) },
    { name: "shrink-activity", everyMs: MINUTE_MS, step: () => shrinkActivity(ground.db) },
    { name: "prune-errors", everyMs: HOUR_MS, step: () => pruneErrors(ground.db, ground.clock.now() - KEPT_MS) },
  ];
}
