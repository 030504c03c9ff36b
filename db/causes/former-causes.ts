import type { ErrorRef } from "../insight/errors.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

// `former_causes` lists the fingerprints that release 0.1 had stored at the upgrade. Its rules were different.

export interface FormerSample extends ErrorRef {
  sample: string;
}

/** `successor` is the fingerprint that the present rules give the sample of a former cause. */
export interface Succession {
  fingerprint: string;
  successor: string;
}

/** A cause that the former rules did not tell apart from another. */
export interface SplitCause extends ErrorRef {
  formerFingerprint: string;
}

export async function hasFormerCauses(db: Queryable): Promise<boolean> {
  return (await db.query(sql`SELECT 1 FROM former_causes LIMIT 1`)).length > 0;
}

/** Of the most recent former causes, those that have no successor yet. */
export function readUnmatchedSamples(db: Queryable, most: number): Promise<FormerSample[]> {
  return db.query<FormerSample>(sql`SELECT s.group_id AS groupId, s.fingerprint, s.sample
    FROM (SELECT * FROM former_causes ORDER BY last_seen_at DESC, fingerprint LIMIT ${most}) f
    STRAIGHT_JOIN error_samples s ON s.group_id = f.group_id AND s.fingerprint = f.fingerprint
    WHERE f.successor IS NULL ORDER BY f.fingerprint`);
}

/** Where two nodes start together, the first one's answer stays. */
export function saveSuccessors(tx: Transaction, rows: readonly Succession[]): void {
  for (const { fingerprint, successor } of rows)
    tx.defer(
      sql`UPDATE former_causes SET successor = ${successor} WHERE fingerprint = ${fingerprint} AND successor IS NULL`,
    );
}

/** The most recently seen last. */
export function readSuccessors(db: Queryable): Promise<Succession[]> {
  return db.query<Succession>(
    sql`SELECT fingerprint, successor FROM former_causes WHERE successor IS NOT NULL ORDER BY last_seen_at, fingerprint`,
  );
}

/**
 * Gives each cause the note of its former one, unless it has its own. It also gets its age, unless the former one would
 * have been forgotten by then. Its series is complete only from `counted_since`.
 */
export async function inheritFromFormer(tx: Transaction, causes: readonly SplitCause[], keptMs: number): Promise<void> {
  if (causes.length === 0) return;
  const stored = await tx.query<{ fingerprint: string; at: number }>(sql`SELECT fingerprint, last_seen_at AS at
    FROM former_causes WHERE fingerprint IN (${causes.map((cause) => cause.formerFingerprint)})`);
  const lastSeen = new Map(stored.map(({ fingerprint, at }) => [fingerprint, at]));
  for (const { groupId, fingerprint, formerFingerprint } of causes) {
    const at = lastSeen.get(formerFingerprint);
    if (at === undefined) continue;
    tx.defer(sql`UPDATE error_groups e STRAIGHT_JOIN error_groups former
        ON former.group_id = e.group_id AND former.fingerprint = ${formerFingerprint}
      SET e.first_seen_at = former.first_seen_at, e.counted_since = ${at}
      WHERE e.group_id = ${groupId} AND e.fingerprint = ${fingerprint} AND e.first_seen_at > former.first_seen_at
        AND e.first_seen_at <= ${at + keptMs}`);
    tx.defer(sql`INSERT IGNORE INTO error_notes (topic_id, fingerprint, note, status, noted_by, noted_at)
      SELECT n.topic_id, ${fingerprint}, n.note, n.status, n.noted_by, n.noted_at FROM topic_groups g
      STRAIGHT_JOIN error_notes n ON n.topic_id = g.topic_id AND n.fingerprint = ${formerFingerprint} WHERE g.id = ${groupId}`);
  }
}
