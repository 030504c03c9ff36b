import { and, asc, eq, gt, inArray, isNotNull, lte } from "drizzle-orm";
import { GROUP_DEFAULTS } from "../../contract/groups.ts";
import { TOPIC_DEFAULTS } from "../../contract/topics.ts";
import type { StoredGroup, StoredTopic } from "../../domain/catalog.ts";
import { groups, topics } from "../schema/queue.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";
import { nextRevision } from "./revisions.ts";

// A setting that a later release adds is missing from older rows.
const completeTopic = (row: StoredTopic): StoredTopic => ({ ...row, settings: { ...TOPIC_DEFAULTS, ...row.settings } });
const completeGroup = (row: StoredGroup): StoredGroup => ({ ...row, settings: { ...GROUP_DEFAULTS, ...row.settings } });

export async function readTopic(db: Queryable, name: string): Promise<StoredTopic | undefined> {
  const [row] = await db.orm
    .select()
    .from(topics)
    .where(and(eq(topics.name, name), eq(topics.live, 1)));
  return row && completeTopic(row);
}

/** Deleted ones too. */
export async function readTopicsById(db: Queryable, ids: readonly number[]): Promise<StoredTopic[]> {
  return (
    await db.orm
      .select()
      .from(topics)
      .where(inArray(topics.id, [...ids]))
  ).map(completeTopic);
}

/** Deleted ones too, by id. */
export async function readTopicsAfterId(db: Queryable, afterId: number, limit: number): Promise<StoredTopic[]> {
  return (await db.orm.select().from(topics).where(gt(topics.id, afterId)).orderBy(asc(topics.id)).limit(limit)).map(
    completeTopic,
  );
}

/** Live topics by name. `names` limits them, unless it is null. */
export async function readTopics(
  db: Queryable,
  names: readonly string[] | null = null,
  after = "",
  limit = Number.MAX_SAFE_INTEGER,
): Promise<StoredTopic[]> {
  const rows = await db.orm
    .select()
    .from(topics)
    .where(and(eq(topics.live, 1), gt(topics.name, after), names ? inArray(topics.name, [...names]) : undefined))
    .orderBy(asc(topics.name))
    .limit(limit);
  return rows.map(completeTopic);
}

/** Live groups of these topics, or of all, by topic and name. */
export async function readGroups(db: Queryable, topicIds?: readonly number[]): Promise<StoredGroup[]> {
  const rows = await db.orm
    .select()
    .from(groups)
    .where(and(eq(groups.live, 1), topicIds && inArray(groups.topicId, [...topicIds])))
    .orderBy(asc(groups.topicId), asc(groups.name));
  return rows.map(completeGroup);
}

export async function readGroup(db: Queryable, topicId: number, name: string): Promise<StoredGroup | undefined> {
  const [row] = await db.orm
    .select()
    .from(groups)
    .where(and(eq(groups.topicId, topicId), eq(groups.name, name), eq(groups.live, 1)));
  return row && completeGroup(row);
}

/** Deleted ones too. */
export async function readGroupsById(db: Queryable, ids: readonly number[]): Promise<StoredGroup[]> {
  return (
    await db.orm
      .select()
      .from(groups)
      .where(inArray(groups.id, [...ids]))
  ).map(completeGroup);
}

export async function readBackfillingGroupIds(db: Queryable): Promise<number[]> {
  const rows = await db.orm
    .select({ id: groups.id })
    .from(groups)
    .where(and(eq(groups.live, 1), isNotNull(groups.backfill)));
  return rows.map(({ id }) => id);
}

/** Live groups. With a revision, only those that have not changed since. */
export async function countGroups(db: Queryable, topicId: number, revision?: number): Promise<number> {
  const unchanged = revision === undefined ? undefined : lte(groups.revision, revision);
  return await db.orm.$count(groups, and(eq(groups.topicId, topicId), eq(groups.live, 1), unchanged));
}

/** Live and deleted groups that have changed since a revision of their topic. */
export async function readGroupsChangedSince(db: Queryable, topicId: number, revision: number): Promise<StoredGroup[]> {
  const rows = await db.orm
    .select()
    .from(groups)
    .where(and(eq(groups.topicId, topicId), gt(groups.revision, revision)))
    .orderBy(asc(groups.revision));
  return rows.map(completeGroup);
}

/** Whether there are at least this many live topics. They are counted only if so many were ever created. */
export async function hasTopics(db: Queryable, count: number): Promise<boolean> {
  const [row] = await db.query<{ total: number }>(sql`SELECT
    IF((SELECT MAX(id) FROM topics) < ${count}, 0, (SELECT COUNT(*) FROM topics WHERE live = 1)) AS total`);
  return (row?.total ?? 0) >= count;
}

/** Does nothing if the name is taken. */
export async function insertTopic(db: Queryable, name: string, now: number): Promise<void> {
  await db.orm
    .insert(topics)
    .values({ name, live: 1, version: 0, settings: TOPIC_DEFAULTS, hadGroup: false, createdAt: now })
    .onDuplicateKeyUpdate({ set: { live: 1 } });
}

export async function updateTopic(tx: Transaction, id: number, change: Partial<StoredTopic>): Promise<void> {
  await tx.orm.update(topics).set(change).where(eq(topics.id, id));
}

export async function insertGroup(tx: Transaction, fields: Omit<StoredGroup, "id" | "revision">): Promise<StoredGroup> {
  const group = { ...fields, revision: await nextRevision(tx, fields.topicId) };
  const [{ insertId: id }] = await tx.orm.insert(groups).values(group);
  tx.defer(
    sql`INSERT INTO group_gates (group_id, tokens, refilled_at, active_at) VALUES (${id}, 0, 0, ${group.createdAt})`,
  );
  return { ...group, id };
}

/** Changes groups of one topic in a way that every node's cache must follow. */
export async function reviseGroups(
  tx: Transaction,
  topicId: number,
  ids: readonly number[],
  change: Partial<StoredGroup>,
): Promise<void> {
  await updateGroups(tx, ids, { ...change, revision: await nextRevision(tx, topicId) });
}

/** An UPDATE cannot be told not to wait, so a transaction that must not wait locks the rows first. */
function lockGroups(tx: Transaction, ids: readonly number[]): void {
  if (!tx.waitsForLocks)
    tx.defer(sql`SELECT 1 FROM topic_groups FORCE INDEX (PRIMARY) WHERE id IN (${ids}) ${tx.forUpdate}`);
}

/** A pause only ever gets longer. */
export async function pauseGroupUntil(tx: Transaction, { id, topicId }: StoredGroup, until: number): Promise<void> {
  const revision = await nextRevision(tx, topicId);
  lockGroups(tx, [id]);
  tx.defer(
    sql`UPDATE topic_groups SET paused_until = GREATEST(COALESCE(paused_until, 0), ${until}), revision = ${revision} WHERE id = ${id}`,
  );
}

/** For what no cache depends on. */
export async function updateGroups(
  tx: Transaction,
  ids: readonly number[],
  change: Partial<StoredGroup>,
): Promise<void> {
  lockGroups(tx, ids);
  await tx.orm
    .update(groups)
    .set(change)
    .where(inArray(groups.id, [...ids]));
}

/** Returns nothing if another transaction holds the group. */
export async function tryLockGroup(tx: Transaction, id: number): Promise<StoredGroup | undefined> {
  const [row] = await tx.orm.select().from(groups).where(eq(groups.id, id)).for("update", { skipLocked: true });
  return row && completeGroup(row);
}
