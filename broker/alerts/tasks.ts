import { DAY_MS, HOUR_MS, SECOND_MS } from "../../contract/limits.ts";
import { deleteIncidentsClearedBefore } from "../../db/alerts/incidents.ts";
import { deleteNoticesBefore } from "../../db/alerts/notices.ts";
import { channelSecretsTask } from "../channel-secrets/task.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { CHECK_EVERY_MS, checkRules } from "./check.ts";
import { DELIVER_TASK, deliverNotices } from "./deliver.ts";

const KEPT_MS = 90 * DAY_MS;
const STEP_ROWS = 1000;

async function forgetOldAlerts({ db, clock }: Ground): Promise<boolean> {
  const before = clock.now() - KEPT_MS;
  const deleted = [
    await deleteIncidentsClearedBefore(db, before, STEP_ROWS),
    await deleteNoticesBefore(db, before, STEP_ROWS),
  ];
  return deleted.includes(STEP_ROWS);
}

export function alertTasks(ground: Ground): UpkeepTask[] {
  return [
    { name: "alert-rules", everyMs: CHECK_EVERY_MS / 2, step: () => checkRules(ground) },
    { name: DELIVER_TASK, everyMs: SECOND_MS, step: () => deliverNotices(ground) },
    { name: "alert-retention", everyMs: HOUR_MS, step: () => forgetOldAlerts(ground) },
    channelSecretsTask(ground),
  ];
}
