import { and, desc, eq, gt, lt, ne } from "drizzle-orm";
import type { NoticeQuery } from "../../contract/routes/alerts.ts";
import { notices } from "../schema/alerts.ts";
import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";
import type { IncidentRow } from "./incidents.ts";

const PAGE = 200;

export type NoticeRow = typeof notices.$inferSelect;

function waitingIn(channelId: number): ReturnType<typeof and> {
  return and(eq(notices.channelId, channelId), eq(notices.state, "waiting"));
}

export async function insertNotices(
  db: Queryable,
  incident: IncidentRow,
  channelIds: number[],
  now: number,
): Promise<void> {
  if (channelIds.length === 0) return;
  const fresh = { incident, state: "waiting", attempts: 0, createdAt: now, dueAt: now } as const;
  await db.orm.insert(notices).values(channelIds.map((channelId) => ({ channelId, ...fresh })));
}

/** Oldest first, a page at a time. */
export async function* readWaitingNotices(db: Queryable, channelId: number): AsyncGenerator<NoticeRow> {
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const page: NoticeRow[] = await db.orm
      .select()
      .from(notices)
      .where(and(waitingIn(channelId), gt(notices.id, afterId)))
      .orderBy(notices.id)
      .limit(PAGE);
    yield* page;
    afterId = page[PAGE - 1]?.id;
  }
}

/** Newest first, and one more than the limit if there are more. */
export function readNotices(db: Queryable, { state, cursor, limit }: NoticeQuery): Promise<NoticeRow[]> {
  return db.orm
    .select()
    .from(notices)
    .where(and(state && eq(notices.state, state), cursor ? lt(notices.id, Number(cursor)) : undefined))
    .orderBy(desc(notices.id))
    .limit(limit + 1);
}

/**
 * Those of these notices that failed and are no longer the news: an alert whose incident has cleared, or a clearing
 * whose group has had another incident of the same kind since, which the channel was told of.
 */
export async function readOutdatedNoticeIds(db: Queryable, ids: readonly number[]): Promise<Set<number>> {
  const rows = await db.query<{ id: number }>(sql`SELECT n.id FROM alert_notices n
    LEFT JOIN alert_incidents i ON i.id = CAST(JSON_EXTRACT(n.incident, '$.id') AS SIGNED)
    WHERE n.id IN (${ids}) AND n.state = 'failed' AND (i.id IS NULL
      OR (i.state = 'cleared' AND JSON_UNQUOTE(JSON_EXTRACT(n.incident, '$.state')) = 'firing')
      OR EXISTS (SELECT 1 FROM alert_incidents later WHERE later.topic = i.topic AND later.id > i.id
        AND later.group_name = i.group_name AND later.kind = i.kind
        AND JSON_CONTAINS(later.told, CAST(n.channel_id AS CHAR))))`);
  return new Set(rows.map(({ id }) => id));
}

export async function readFailedNoticeIds(db: Queryable, channelId: number, error: string): Promise<number[]> {
  const rows = await db.orm
    .select({ id: notices.id })
    .from(notices)
    .where(and(eq(notices.channelId, channelId), eq(notices.state, "failed"), eq(notices.error, error)));
  return rows.map(({ id }) => id);
}

export async function isUnsentInChannelThatIsOff(db: Queryable, id: number): Promise<boolean> {
  const rows = await db.query(sql`SELECT 1 FROM alert_notices n JOIN alert_channels c ON c.id = n.channel_id
    WHERE n.id = ${id} AND n.state <> 'sent' AND NOT c.enabled`);
  return rows.length > 0;
}

/** False if it is gone, or was sent. */
export async function updateUnsentNotice(db: Queryable, id: number, change: Partial<NoticeRow>): Promise<boolean> {
  const [{ affectedRows }] = await db.orm
    .update(notices)
    .set(change)
    .where(and(eq(notices.id, id), ne(notices.state, "sent")));
  return affectedRows > 0;
}

export async function updateWaitingNotice(db: Queryable, id: number, change: Partial<NoticeRow>): Promise<void> {
  await db.orm
    .update(notices)
    .set(change)
    .where(and(eq(notices.id, id), eq(notices.state, "waiting")));
}

export async function updateWaitingNotices(
  db: Queryable,
  channelId: number,
  change: Partial<NoticeRow>,
): Promise<void> {
  await db.orm.update(notices).set(change).where(waitingIn(channelId));
}

export async function deleteNoticesBefore(db: Queryable, at: number, limit: number): Promise<number> {
  const [{ affectedRows }] = await db.orm.delete(notices).where(lt(notices.createdAt, at)).limit(limit);
  return affectedRows;
}
