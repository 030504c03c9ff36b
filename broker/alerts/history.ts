import type { Incident, Notice } from "../../contract/alerts.ts";
import { Problem } from "../../contract/problem.ts";
import type { IncidentQuery, NoticeQuery } from "../../contract/routes/alerts.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { readChannels } from "../../db/alerts/channels.ts";
import { readIncidents } from "../../db/alerts/incidents.ts";
import {
  isUnsentInChannelThatIsOff,
  readNotices,
  readOutdatedNoticeIds,
  updateUnsentNotice,
} from "../../db/alerts/notices.ts";
import { type Actor, authorize, authorizeEverywhere } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { cutPage } from "../access/page.ts";
import type { Ground } from "../ground/ground.ts";
import { changeAlerts } from "./change.ts";
import { DELIVER_TASK } from "./deliver.ts";
import { presentIncident } from "./wording.ts";

export async function listIncidents(
  ground: Ground,
  actor: Actor,
  query: IncidentQuery,
): Promise<{ incidents: Incident[]; nextCursor: string | null }> {
  authorize(actor, "read");
  const { rows, nextCursor } = cutPage(await readIncidents(ground.db, query, actor.topics), query.limit);
  return { incidents: rows.map((row) => presentIncident(row, query.language, ground.options.publicUrl)), nextCursor };
}

export async function listNotices(
  ground: Ground,
  actor: Actor,
  query: NoticeQuery,
): Promise<{ notices: Notice[]; nextCursor: string | null }> {
  authorizeEverywhere(actor, "admin");
  const channels = await readChannels(ground.db);
  const names = new Map(channels.map(({ id, name }) => [id, name]));
  const restsUntil = new Map(channels.map(({ id, error, freeAt }) => [id, error === null ? 0 : freeAt]));
  const { rows, nextCursor } = cutPage(await readNotices(ground.db, query), query.limit);
  const outdated = await readOutdatedNoticeIds(
    ground.db,
    rows.map(({ id }) => id),
  );
  const notices = rows.map((row) => ({
    id: String(row.id),
    channel: names.get(row.channelId) ?? "",
    incident: presentIncident(row.incident, query.language, ground.options.publicUrl),
    state: row.state,
    outdated: outdated.has(row.id),
    attempts: row.attempts,
    error: row.error,
    createdAt: isoTime(row.createdAt),
    nextAttemptAt: row.state === "waiting" ? isoTime(Math.max(row.dueAt, restsUntil.get(row.channelId) ?? 0)) : null,
    sentAt: isoTimeOrNull(row.sentAt),
  }));
  return { notices, nextCursor };
}

export async function resendNotice(ground: Ground, actor: Actor, id: string): Promise<{ waiting: true }> {
  await changeAlerts(ground, actor, async (tx) => {
    if ((await readOutdatedNoticeIds(tx, [Number(id)])).size > 0) {
      throw new Problem("conflict", "This notice is out of date: its incident has cleared, or a new one has begun.", {
        reason: "notice_outdated",
      });
    }
    if (await isUnsentInChannelThatIsOff(tx, Number(id))) {
      throw new Problem("conflict", "This notice's channel is off. Turn it on first.", { reason: "channel_off" });
    }
    if (!(await updateUnsentNotice(tx, Number(id), { state: "waiting", dueAt: ground.clock.now() }))) {
      throw new Problem("not_found", `There is no unsent notice with the id ${id}.`);
    }
    audit(ground, tx, actor, { action: "alert-notice.resend", target: id });
  });
  ground.upkeep.wake(DELIVER_TASK);
  return { waiting: true };
}
