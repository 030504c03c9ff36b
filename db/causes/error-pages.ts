import { ERROR_COLUMNS, type ErrorRow } from "../insight/errors.ts";
import { rowsInSpan, type Span } from "../insight/series.ts";
import type { Queryable } from "../session.ts";
import { type Sql, sql, trusted } from "../sql.ts";

export interface ErrorPageRequest {
  /** Null for all that is kept. */
  span: Span | null;
  fingerprint: string | undefined;
  onlyDead: boolean;
  /** Also causes that only made dead letters in the span, as expiry does. */
  withDeaths: boolean;
  sort: "dead" | "failures";
  offset: number;
  limit: number;
}

/** `died`, `firstAt` and `lastAt` are the span's, and null without one. */
export interface PagedErrorRow extends ErrorRow {
  /** Also null where release 0.1 counted a part of the span. */
  died: number | null;
  firstAt: number | null;
  lastAt: number | null;
  /** The causes on all pages. */
  total: number;
}

function causesOf(groupIds: readonly number[], span: Span | null): Sql {
  if (!span) {
    return sql`(SELECT group_id, fingerprint, failures, dead, first_seen_at, last_seen_at, NULL AS died, NULL AS first_at,
      NULL AS last_at FROM error_groups WHERE group_id IN (${groupIds})) e`;
  }
  // A row of release 0.1 has only the time of its step.
  return sql`(SELECT e.group_id, e.fingerprint, f.failures, e.dead, e.first_seen_at, e.last_seen_at, f.died,
      GREATEST(f.first_at, e.first_seen_at) AS first_at, GREATEST(f.last_at, e.first_seen_at) AS last_at
    FROM (SELECT s.group_id, s.fingerprint, SUM(s.failures) AS failures, IF(COUNT(s.died) = COUNT(*), SUM(s.died), NULL) AS died,
        MIN(COALESCE(s.first_at, s.at)) AS first_at, MAX(COALESCE(s.last_at, s.at)) AS last_at
      FROM ${rowsInSpan("error_series", groupIds, span)} GROUP BY s.group_id, s.fingerprint) f
    STRAIGHT_JOIN error_groups e ON e.group_id = f.group_id AND e.fingerprint = f.fingerprint) e`;
}

/** A page of causes, each with a row for every group of its topic that has it. */
export function readErrorPage(
  db: Queryable,
  groupIds: readonly number[],
  { span, fingerprint, onlyDead, withDeaths, sort, offset, limit }: ErrorPageRequest,
): Promise<PagedErrorRow[]> {
  const occurred = span ? sql`(e.failures > 0 OR ${withDeaths})` : sql`(e.failures > 0 OR e.dead > 0)`;
  const chosen = fingerprint === undefined ? sql`` : sql`AND e.fingerprint = ${fingerprint}`;
  const order = trusted(sort === "dead" ? "all_dead DESC, all_failures DESC" : "all_failures DESC, all_dead DESC");
  return db.query<PagedErrorRow>(sql`SELECT ${ERROR_COLUMNS}, e.died, e.first_at AS firstAt, e.last_at AS lastAt, e.total FROM (
      SELECT ranked.*, FIRST_VALUE(place) OVER (ORDER BY place DESC) AS total FROM (
        SELECT summed.*, DENSE_RANK() OVER (ORDER BY ${order}, topic_id, fingerprint) AS place FROM (
          SELECT e.*, g.topic_id, SUM(e.dead) OVER cause AS all_dead, SUM(e.failures) OVER cause AS all_failures
          FROM ${causesOf(groupIds, span)} STRAIGHT_JOIN topic_groups g ON g.id = e.group_id
          WHERE ${occurred} AND (e.dead > 0 OR NOT ${onlyDead}) ${chosen}
          WINDOW cause AS (PARTITION BY g.topic_id, e.fingerprint)) summed) ranked
    ) e WHERE place > ${offset} AND place <= ${offset + limit} ORDER BY place, e.dead DESC, e.failures DESC`);
}

/** Failures of these fingerprints, summed over each topic's groups, in steps of `stepMs` from the span's start. */
export function readErrorTrends(
  db: Queryable,
  groupIds: readonly number[],
  fingerprints: readonly string[],
  span: Span,
  stepMs: number,
): Promise<{ topicId: number; fingerprint: string; place: number; failures: number }[]> {
  return db.query(sql`SELECT (SELECT topic_id FROM topic_groups WHERE id = s.group_id) AS topicId, s.fingerprint,
      (s.at - ${span.from}) DIV ${stepMs} AS place, SUM(s.failures) AS failures
    FROM ${rowsInSpan("error_series", groupIds, span)} AND s.fingerprint IN (${fingerprints}) GROUP BY 1, 2, 3`);
}
