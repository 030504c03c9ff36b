import { and, count, eq, gt, inArray, isNotNull, isNull } from "drizzle-orm";
import { topics } from "../schema/queue.ts";
import { schedules } from "../schema/schedules.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

export type ScheduleRow = typeof schedules.$inferSelect;
export type NamedRow = ScheduleRow & { topicName: string };

/** A schedule that is due, or soon will be. Its topic has no name once it is deleted. */
export interface Upcoming {
  id: number;
  topicId: number;
  topicName: string | null;
  checkAt: number;
}

const ofLiveTopic = and(eq(topics.id, schedules.topicId), eq(topics.live, 1));

export async function readSchedule(db: Queryable, topicId: number, name: string): Promise<ScheduleRow | undefined> {
  const [row] = await db.orm
    .select()
    .from(schedules)
    .where(and(eq(schedules.topicId, topicId), eq(schedules.name, name)));
  return row;
}

/** It locks by id, as `lockDueSchedules` does, so that the two take their locks in the same order. */
export async function lockSchedule(tx: Transaction, topicId: number, name: string): Promise<ScheduleRow | undefined> {
  const found = await readSchedule(tx, topicId, name);
  const [row] = found ? await tx.orm.select().from(schedules).where(eq(schedules.id, found.id)).for("update") : [];
  return row;
}

/** Those of the named topics, or of all if null, by id. */
export async function readSchedules(
  db: Queryable,
  topicNames: readonly string[] | null,
  afterId: number,
  limit: number,
): Promise<NamedRow[]> {
  const rows = await db.orm
    .select({ schedule: schedules, topicName: topics.name })
    .from(schedules)
    .innerJoin(topics, ofLiveTopic)
    .where(and(gt(schedules.id, afterId), topicNames ? inArray(topics.name, [...topicNames]) : undefined))
    .orderBy(schedules.id)
    .limit(limit);
  return rows.map(({ schedule, topicName }) => ({ ...schedule, topicName }));
}

export async function countSchedules(db: Queryable, topicId: number): Promise<number> {
  const [row] = await db.orm.select({ count: count() }).from(schedules).where(eq(schedules.topicId, topicId));
  return row?.count ?? 0;
}

/** The soonest first. */
export function readUpcoming(db: Queryable, until: number, limit: number): Promise<Upcoming[]> {
  return db.query(sql`SELECT s.id, s.topic_id AS topicId, t.name AS topicName, s.check_at AS checkAt
    FROM schedules s FORCE INDEX (by_check) LEFT JOIN topics t ON t.id = s.topic_id AND t.live = 1
    WHERE s.check_at <= ${until} ORDER BY s.check_at LIMIT ${limit}`);
}

/** Those of them that are still due, and that no other node is working on. */
export async function lockDueSchedules(tx: Transaction, ids: readonly number[], now: number): Promise<ScheduleRow[]> {
  const some = wanted(
    ["id"],
    ids.map((id) => [id]),
  );
  const locked = await tx.query<{ id: number }>(sql`SELECT s.id FROM ${some}
    STRAIGHT_JOIN schedules s FORCE INDEX (PRIMARY) ON s.id = wanted.id WHERE s.check_at <= ${now} FOR UPDATE SKIP LOCKED`);
  if (locked.length === 0) return [];
  const isLocked = inArray(
    schedules.id,
    locked.map(({ id }) => id),
  );
  return tx.orm
    .select()
    .from(schedules)
    .where(and(isLocked, isNotNull(schedules.nextAt)))
    .orderBy(schedules.nextAt, schedules.id);
}

export async function insertSchedule(tx: Transaction, row: Omit<ScheduleRow, "id">): Promise<ScheduleRow> {
  const [{ insertId }] = await tx.orm.insert(schedules).values(row);
  return { ...row, id: insertId };
}

export async function updateSchedule(tx: Transaction, id: number, change: Partial<ScheduleRow>): Promise<void> {
  await tx.orm.update(schedules).set(change).where(eq(schedules.id, id));
}

export function deleteSchedules(tx: Transaction, ids: readonly number[]): void {
  for (const id of ids) tx.defer(sql`DELETE FROM schedules WHERE id = ${id}`);
}

/** Some of the schedules whose topic has been deleted. */
export async function readOrphanIds(db: Queryable, limit: number): Promise<number[]> {
  const rows = await db.orm
    .select({ id: schedules.id })
    .from(schedules)
    .leftJoin(topics, ofLiveTopic)
    .where(isNull(topics.id))
    .limit(limit);
  return rows.map(({ id }) => id);
}
