import type { Transaction } from "../session.ts";
import { replacing, sql } from "../sql.ts";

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
  /** Null until a publish has used the key. */
  answer: string | null;
}

const INSERT = sql`INSERT INTO publish_keys (topic_id,kind,publish_key,used_at,digest,answer)`;

function byKey(a: PublishKeyRef, b: PublishKeyRef): number {
  return a.topicId - b.topicId || a.kind - b.kind || (a.key < b.key ? -1 : 1);
}

/** Locks the keys, creating those that are missing, so that a racing publisher waits here and then sees the answer. */
export async function lockPublishKeys(
  tx: Transaction,
  refs: readonly PublishKeyRef[],
  now: number,
): Promise<PublishKeyRow[]> {
  const sorted = refs.toSorted(byKey);
  tx.deferInsert(
    INSERT,
    sorted.map(({ topicId, kind, key }) => [topicId, kind, key, now, null, null]),
    sql`ON DUPLICATE KEY UPDATE kind = kind`,
  );
  const runs: PublishKeyRef[][] = [];
  for (const ref of sorted) {
    const run = runs.at(-1);
    if (run?.[0]?.topicId === ref.topicId && run[0].kind === ref.kind) run.push(ref);
    else runs.push([ref]);
  }
  const found = await Promise.all(
    runs.map((run) =>
      tx.query<PublishKeyRow>(sql`SELECT topic_id AS topicId, kind, publish_key AS \`key\`, used_at AS usedAt, digest, answer
        FROM publish_keys FORCE INDEX (PRIMARY) WHERE topic_id = ${run[0]?.topicId} AND kind = ${run[0]?.kind}
        AND publish_key IN (${run.map(({ key }) => key)}) AND answer IS NOT NULL`),
    ),
  );
  return found.flat();
}

/** A key that is not `locked` must be new. If it is not, the transaction fails with `DUPLICATE_KEY`. */
export function savePublishKeys(tx: Transaction, rows: readonly PublishKeyRow[], locked: boolean): void {
  tx.deferInsert(
    INSERT,
    rows.toSorted(byKey).map((row) => [row.topicId, row.kind, row.key, row.usedAt, row.digest, row.answer]),
    locked ? replacing("used_at", "digest", "answer") : undefined,
  );
}
