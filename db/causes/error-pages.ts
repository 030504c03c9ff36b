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
  topicId: number;
  /** Also null where release 0.1 counted a part of the span. */
  died: number | null;
  firstAt: number | null;
  lastAt: number | null;
}

export interface RankedCause {
  topicId: number;
  fingerprint: string;
  /** The causes on all pages. */
  total: number;
}

/** `chosen` is a further condition on `s.fingerprint`. */
function causesOf(groupIds: readonly number[], span: Span | null, chosen: Sql): Sql {
  if (!span) {
    return sql`(SELECT group_id, fingerprint, failures, dead, first_seen_at, last_seen_at, NULL AS died, NULL AS first_at,
      NULL AS last_at FROM error_groups s WHERE group_id IN (${groupIds}) ${chosen}) e`;
  }
  // A row of release 0.1 has only the time of its step.
  return sql`(SELECT e.group_id, e.fingerprint, f.failures, e.dead, e.first_seen_at, e.last_seen_at, f.died,
      GREATEST(f.first_at, e.first_seen_at) AS first_at, GREATEST(f.last_at, e.first_seen_at) AS last_at
    FROM (SELECT s.group_id, s.fingerprint, SUM(s.failures) AS failures, IF(COUNT(s.died) = COUNT(*), SUM(s.died), NULL) AS died,
        MIN(COALESCE(s.first_at, s.at)) AS first_at, MAX(COALESCE(s.last_at, s.at)) AS last_at
      FROM ${rowsInSpan("error_series", groupIds, span)} ${chosen} GROUP BY s.group_id, s.fingerprint) f
    STRAIGHT_JOIN error_groups e ON e.group_id = f.group_id AND e.fingerprint = f.fingerprint) e`;
}

/** The rows `e` that the request asks for, each with its group `g`. */
function matching(
  groupIds: readonly number[],
  { span, onlyDead, withDeaths }: ErrorPageRequest,
  fingerprints: readonly string[] | undefined,
): Sql {
  const occurred = span ? sql`(e.failures > 0 OR ${withDeaths})` : sql`(e.failures > 0 OR e.dead > 0)`;
  const chosen = fingerprints ? sql`AND s.fingerprint IN (${fingerprints})` : sql``;
  return sql`${causesOf(groupIds, span, chosen)} STRAIGHT_JOIN topic_groups g ON g.id = e.group_id
    WHERE ${occurred} AND (e.dead > 0 OR NOT ${onlyDead})`;
}

/** A page of causes. A cause is a fingerprint in one topic. */
export function rankCauses(
  db: Queryable,
  groupIds: readonly number[],
  request: ErrorPageRequest,
): Promise<RankedCause[]> {
  const { fingerprint, sort, offset, limit } = request;
  const order = trusted(
    sort === "dead" ? "SUM(e.dead) DESC, SUM(e.failures) DESC" : "SUM(e.failures) DESC, SUM(e.dead) DESC",
  );
  return db.query(sql`SELECT g.topic_id AS topicId, e.fingerprint, COUNT(*) OVER () AS total
    FROM ${matching(groupIds, request, fingerprint === undefined ? undefined : [fingerprint])}
    GROUP BY g.topic_id, e.fingerprint ORDER BY ${order}, g.topic_id, e.fingerprint LIMIT ${limit} OFFSET ${offset}`);
}

/** A row for each group that has one of these fingerprints, those with the most dead letters first. */
export function readCauseRows(
  db: Queryable,
  groupIds: readonly number[],
  request: ErrorPageRequest,
  fingerprints: readonly string[],
): Promise<PagedErrorRow[]> {
  return db.query(sql`SELECT ${ERROR_COLUMNS}, g.topic_id AS topicId, e.died, e.first_at AS firstAt, e.last_at AS lastAt
    FROM ${matching(groupIds, request, fingerprints)} ORDER BY e.dead DESC, e.failures DESC, e.group_id`);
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
