import { rowsInSpan, type Span } from "../insight/series.ts";
import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

export interface BusyStep {
  groupId: number;
  succeeded: number;
  failed: number;
}

/** The groups of an operation's first items. */
export async function readItemGroupIds(db: Queryable, operationId: number): Promise<number[]> {
  const rows = await db.query<{
    id: number;
  }>(sql`SELECT DISTINCT group_id AS id FROM (SELECT group_id FROM operation_items
    FORCE INDEX (PRIMARY) WHERE operation_id = ${operationId} ORDER BY message_id, group_id LIMIT 200) first_items`);
  return rows.map(({ id }) => id);
}

/** The attempts in each step of the span in which a group made any. */
export function readBusySteps(db: Queryable, groupIds: readonly number[], span: Span): Promise<BusyStep[]> {
  return db.query(sql`SELECT s.group_id AS groupId, SUM(s.succeeded) AS succeeded, SUM(s.failed) AS failed
    FROM ${rowsInSpan("series", groupIds, span)} AND s.succeeded + s.failed > 0 GROUP BY s.group_id, s.at DIV ${span.step}`);
}
