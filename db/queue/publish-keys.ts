import type { Queryable, Transaction } from "../session.ts";
import { sql, wanted } from "../sql.ts";

export const IDEMPOTENCY_KEY = 0;
export const DEDUP_KEY = 1;

export interface PublishKeyRef {
  topicId: number;
  kind: typeof IDEMPOTENCY_KEY | typeof DEDUP_KEY;
  key: string;
}

export interface PublishKeyRow extends PublishKeyRef {
  usedAt: number;
  digest: string | null;
  /** What the publish that used the key was answered. Null if none has. */
  answer: string | null;
}

const JOIN_KEYS = sql`STRAIGHT_JOIN publish_keys k FORCE INDEX (PRIMARY)
  ON k.topic_id = wanted.topic_id AND k.kind = wanted.kind AND k.publish_key = UNHEX(wanted.publish_key)`;

function byKey(a: PublishKeyRef, b: PublishKeyRef): number {
  return a.topicId - b.topicId || a.kind - b.kind || (a.key < b.key ? -1 : 1);
}

export async function readPublishKeys(db: Queryable, refs: readonly PublishKeyRef[]): Promise<PublishKeyRow[]> {
  if (refs.length === 0) return [];
  const rows = refs.map(({ topicId, kind, key }) => [topicId, kind, key]);
  return db.query<PublishKeyRow>(sql`SELECT k.topic_id AS topicId, k.kind, k.publish_key AS \`key\`, used_at AS usedAt, digest, answer
    FROM ${wanted(["topic_id", "kind", "publish_key"], rows)} ${JOIN_KEYS}`);
}

/** Deletes the keys, unless they have been used again since they were read. */
export function deletePublishKeys(tx: Transaction, keys: readonly PublishKeyRow[]): void {
  if (keys.length === 0) return;
  const rows = keys.toSorted(byKey).map(({ topicId, kind, key, usedAt }) => [topicId, kind, key, usedAt]);
  tx.defer(sql`DELETE k FROM ${wanted(["topic_id", "kind", "publish_key", "used_at"], rows)} ${JOIN_KEYS}
    WHERE k.used_at = wanted.used_at`);
}

/** If another transaction has added one of the keys meanwhile, this one fails with `DUPLICATE_KEY`. */
export function insertPublishKeys(tx: Transaction, rows: readonly PublishKeyRow[]): void {
  tx.deferInsert(
    sql`INSERT INTO publish_keys (topic_id,kind,publish_key,used_at,digest,answer)`,
    rows.toSorted(byKey).map((row) => [row.topicId, row.kind, row.key, row.usedAt, row.digest, row.answer]),
  );
}
