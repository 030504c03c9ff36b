import { and, between, desc, eq, gt, inArray, isNull, lt, or } from "drizzle-orm";
import { auditLog } from "../schema/access.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export type AuditRow = typeof auditLog.$inferSelect;

export function deferAuditRow(tx: Transaction, row: Omit<AuditRow, "id">): void {
  const values = [row.at, row.actor, row.action, row.topic, row.target, row.detail && JSON.stringify(row.detail)];
  tx.defer(sql`INSERT INTO audit_log (at, actor, action, topic, target, detail) VALUES (${values})`);
}

/** It reads one index entry for each name. */
export async function readAuditNames(db: Queryable, column: "actor" | "topic"): Promise<string[]> {
  const rows = await db.orm.selectDistinct({ name: auditLog[column] }).from(auditLog);
  return rows.flatMap(({ name }) => name ?? []);
}

/** The entry that created this user or token. Earlier ones under its name are a former holder's. */
export async function readCreationId(db: Queryable, kind: "user" | "token", name: string): Promise<number> {
  const [row] = await db.query<{ id: number }>(sql`SELECT id FROM audit_log FORCE INDEX (by_action)
    WHERE action = ${`${kind}.create`} AND target = ${name} ORDER BY id DESC LIMIT 1`);
  return row?.id ?? 0;
}

/**
 * Newest first, and one more than the limit if there are more. A reader who is limited to some topics gets the entries
 * about those, and their own entries that are about no topic.
 */
export function readAuditRows(
  db: Queryable,
  reader: { name: string; topics: readonly string[] | null; creationId: number },
  { actors, topics, action }: { actors?: string[]; topics?: string[]; action?: string },
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<AuditRow[]> {
  const own = and(eq(auditLog.actor, reader.name), isNull(auditLog.topic), gt(auditLog.id, reader.creationId));
  const conditions = and(
    reader.topics ? or(inArray(auditLog.topic, [...reader.topics]), own) : undefined,
    topics && inArray(auditLog.topic, topics),
    actors && inArray(auditLog.actor, actors),
    // "/" is the character after ".".
    action ? or(eq(auditLog.action, action), between(auditLog.action, `${action}.`, `${action}/`)) : undefined,
    cursor ? lt(auditLog.id, Number(cursor)) : undefined,
  );
  return db.orm
    .select()
    .from(auditLog)
    .where(conditions)
    .orderBy(desc(auditLog.id))
    .limit(limit + 1);
}

export async function deleteAuditRowsBefore(db: Queryable, at: number, limit: number): Promise<number> {
  const [{ affectedRows }] = await db.orm.delete(auditLog).where(lt(auditLog.at, at)).limit(limit);
  return affectedRows;
}
