import { asc, desc, eq, isNull, lt } from "drizzle-orm";
import { deleteSome } from "../retention/delete.ts";
import { erasures } from "../schema/erasure.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export type ErasureRow = typeof erasures.$inferSelect;

export async function insertErasure(tx: Transaction, row: Omit<ErasureRow, "id">): Promise<ErasureRow> {
  const [{ insertId }] = await tx.orm.insert(erasures).values(row);
  return { ...row, id: insertId };
}

export async function saveErasure(tx: Transaction, { id, work, erased, finishedAt }: ErasureRow): Promise<void> {
  await tx.orm.update(erasures).set({ work, erased, finishedAt }).where(eq(erasures.id, id));
}

export async function readErasure(db: Queryable, id: number): Promise<ErasureRow | undefined> {
  return (await db.orm.select().from(erasures).where(eq(erasures.id, id)))[0];
}

/** Returns nothing if another transaction holds it. */
export async function tryLockErasure(tx: Transaction, id: number): Promise<ErasureRow | undefined> {
  return (await tx.orm.select().from(erasures).where(eq(erasures.id, id)).for("update", { skipLocked: true }))[0];
}

/** Newest first. */
export async function readErasures(db: Queryable, beforeId: number | undefined, limit: number): Promise<ErasureRow[]> {
  const older = beforeId === undefined ? undefined : lt(erasures.id, beforeId);
  return await db.orm.select().from(erasures).where(older).orderBy(desc(erasures.id)).limit(limit);
}

/** Oldest first. */
export async function readRunningIds(db: Queryable, limit: number): Promise<number[]> {
  const running = db.orm.select({ id: erasures.id }).from(erasures).where(isNull(erasures.finishedAt));
  return (await running.orderBy(asc(erasures.id)).limit(limit)).map(({ id }) => id);
}

/** Deletes some of what an erasure has noted for its own use. Returns whether rows may be left. */
export function deleteWorkRows(tx: Transaction, id: number, limit: number): Promise<boolean> {
  return deleteSome(tx, ["erasure_messages", "erasure_causes"], sql`erasure_id = ${id}`, limit);
}
