// Every place that can hold something of a message after the message itself is gone. A new table that can, belongs here.
import type { ErrorRef } from "../insight/errors.ts";
import { joined, type Sql, sql, trusted } from "../sql.ts";
import type { Scan } from "./scan.ts";

/** What the scans of one erasure look for. */
export interface Sought {
  erasureId: number;
  /** A text that mentions the value holds one of these. Many others do too. */
  clues: readonly string[];
  /** The names of the topics that the rows must belong to; null for all. */
  topics: readonly string[] | null;
}

/** A row that quotes causes of a group. The group's id is null once that has been purged. */
export interface Quoting {
  json: string;
  groupId: number | null;
}

const TOPIC_BY_ID = sql`(SELECT name FROM topics WHERE id = t.topic_id)`;
const TOPIC_BY_GROUP = sql`(SELECT topic_name FROM topic_groups WHERE id = t.group_id)`;

function has(column: string, texts: readonly string[]): Sql {
  const tests = texts.map((text) => sql`LOCATE(${Buffer.from(text)}, ${trusted(`t.${column}`)}) > 0`);
  return sql`(${joined(tests, " OR ")})`;
}

function inTopics({ topics }: Pick<Sought, "topics">, topicName: Sql): Sql {
  return topics ? sql`${topicName} IN (${topics.map((name) => Buffer.from(name))})` : sql`TRUE`;
}

function groupNamed(topic: Sql, group: Sql): Sql {
  return sql`(SELECT MAX(g.id) FROM topics p STRAIGHT_JOIN topic_groups g ON g.topic_id = p.id
    WHERE p.name = ${topic} AND g.name = ${group})`;
}

export const schedulesIn = (
  sought: Pick<Sought, "topics">,
): Scan<{ name: string; messageJson: string; topicSettings: string | null }> => ({
  table: "schedules",
  primaryKey: ["id"],
  pageRows: 1000,
  where: inTopics(sought, TOPIC_BY_ID),
  columns: {
    name: sql`t.name`,
    messageJson: sql`t.message`,
    topicSettings: sql`(SELECT settings FROM topics WHERE id = t.topic_id)`,
  },
});

/** The id of the first message in the stored answer to a publish, which begins `[[count,id,`. */
const FIRST_ANSWERED_ID = sql`CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(t.answer, ',', 2), ',', -1) AS SIGNED)`;

function isFirstErased(erasureId: number): Sql {
  return sql`(SELECT erased FROM erasure_messages e
    WHERE e.erasure_id = ${erasureId} AND e.message_id = ${FIRST_ANSWERED_ID})`;
}

/** Dedup and idempotency keys that may hold the value, or whose first message was erased. */
export const publishKeys = (
  { erasureId, clues }: Sought,
  topicIds: readonly number[] | null,
): Scan<{ key: string; answer: string | null; firstErased: number | null }> => ({
  table: "publish_keys",
  primaryKey: ["topic_id", "kind", "publish_key"],
  pageRows: 10_000,
  within: topicIds ? sql`t.topic_id IN (${topicIds})` : undefined,
  where: sql`${has("publish_key", clues)} OR ${isFirstErased(erasureId)}`,
  columns: { key: sql`t.publish_key`, answer: sql`t.answer`, firstErased: isFirstErased(erasureId) },
});

export const errorTexts = (sought: Sought): Scan<{ error: string }> => ({
  table: "history",
  primaryKey: ["message_id", "group_id", "turn", "seq"],
  pageRows: 5000,
  where: sql`${has("error", sought.clues)} AND ${inTopics(sought, TOPIC_BY_GROUP)}`,
  columns: { error: sql`t.error` },
});

export const samples = (sought: Sought): Scan<ErrorRef & { sample: string; title: string | null }> => ({
  table: "error_samples",
  primaryKey: ["group_id", "fingerprint"],
  pageRows: 5000,
  where: sql`(${has("sample", sought.clues)} OR ${has("title", sought.clues)}) AND ${inTopics(sought, TOPIC_BY_GROUP)}`,
  columns: { groupId: sql`t.group_id`, fingerprint: sql`t.fingerprint`, sample: sql`t.sample`, title: sql`t.title` },
});

export const errorNotes = (sought: Sought): Scan<{ note: string | null }> => ({
  table: "error_notes",
  primaryKey: ["topic_id", "fingerprint"],
  pageRows: 5000,
  where: sql`${has("note", sought.clues)} AND ${inTopics(sought, TOPIC_BY_ID)}`,
  columns: { note: sql`t.note` },
});

/** The routing key of the last message that each exchange could not route. */
export const droppedKeys = (sought: Sought): Scan<{ key: string }> => ({
  table: "dropped_messages",
  primaryKey: ["topic_id", "exchange"],
  pageRows: 5000,
  where: sql`${has("last_key", sought.clues)} AND ${inTopics(sought, TOPIC_BY_ID)}`,
  columns: { key: sql`t.last_key` },
});

const QUOTES = ['"title":"', '"cause":"'];

export const comparisons = (sought: Sought): Scan<Quoting> => ({
  table: "release_groups",
  primaryKey: ["release_id", "group_id"],
  pageRows: 5000,
  where: sql`${has("comparison", QUOTES)} AND ${inTopics(sought, sql`COALESCE(t.topic_name, ${TOPIC_BY_GROUP})`)}`,
  columns: { json: sql`t.comparison`, groupId: sql`t.group_id` },
});

export const incidents = (sought: Sought): Scan<Quoting> => ({
  table: "alert_incidents",
  primaryKey: ["id"],
  pageRows: 5000,
  where: sql`${has("evidence", QUOTES)} AND ${inTopics(sought, sql`t.topic`)}`,
  columns: { json: sql`t.evidence`, groupId: groupNamed(sql`t.topic`, sql`t.group_name`) },
});

const ofIncident = (path: string): Sql => sql`CAST(JSON_UNQUOTE(JSON_EXTRACT(t.incident, ${path})) AS BINARY)`;

export const notices = (sought: Sought): Scan<Quoting> => ({
  table: "alert_notices",
  primaryKey: ["id"],
  pageRows: 5000,
  where: sql`${has("incident", QUOTES)} AND ${inTopics(sought, ofIncident("$.topic"))}`,
  columns: { json: sql`t.incident`, groupId: groupNamed(ofIncident("$.topic"), ofIncident("$.group")) },
});

const FILTER_VALUES = ['"key":"', '"text":"', '"equals":"'];

export const operationFilters = (sought: Sought): Scan<{ operationId: number }> => ({
  table: "operations",
  primaryKey: ["id"],
  pageRows: 5000,
  where: sql`${has("filter", FILTER_VALUES)} AND ${inTopics(sought, sql`CAST(JSON_UNQUOTE(JSON_EXTRACT(t.filter, '$.topic')) AS BINARY)`)}`,
  columns: { operationId: sql`t.id` },
});

/** Only entries about operations, causes' notes and schedules can quote a message. An erasure changes no others. */
export const auditEntries = (sought: Sought): Scan<{ action: string; target: string; detail: string | null }> => ({
  table: "audit_log",
  primaryKey: ["id"],
  pageRows: 10_000,
  where: sql`((t.action LIKE 'operation.%' AND ${has("detail", FILTER_VALUES)}) OR t.action = 'error.note'
    OR (t.action LIKE 'schedule.%' AND ${has("target", sought.clues)})) AND ${inTopics(sought, sql`t.topic`)}`,
  columns: { action: sql`t.action`, target: sql`t.target`, detail: sql`t.detail` },
});
