import { eq, lt } from "drizzle-orm";
import { consoleWrites } from "../schema/console-writes.ts";
import type { Queryable, Transaction } from "../session.ts";
import { sql } from "../sql.ts";

export type ConsoleWriteRow = typeof consoleWrites.$inferSelect;
export type WriteAttempt = Pick<ConsoleWriteRow, "id" | "attempt">;

/** One attempt may do this many times. If another attempt has done it, the primary key fails the transaction. */
export function deferWriteApplied(tx: Transaction, { id, attempt }: WriteAttempt, at: number): void {
  tx.defer(sql`DELETE FROM console_writes WHERE id = ${id} AND attempt = ${attempt}`);
  tx.defer(sql`INSERT INTO console_writes (id, attempt, at) VALUES (${[id, attempt, at]})`);
}

export async function readWrite(db: Queryable, id: string): Promise<ConsoleWriteRow | undefined> {
  const [row] = await db.orm.select().from(consoleWrites).where(eq(consoleWrites.id, id));
  return row;
}

/** The first answer stays. */
export async function saveWriteAnswer(db: Queryable, { id, attempt, answer, at }: ConsoleWriteRow): Promise<void> {
  await db.run(sql`INSERT INTO console_writes (id, attempt, answer, at) VALUES (${[id, attempt, answer, at]})
    ON DUPLICATE KEY UPDATE answer = COALESCE(answer, ${answer})`);
}

export async function deleteWritesBefore(db: Queryable, at: number, limit: number): Promise<number> {
  const [{ affectedRows }] = await db.orm.delete(consoleWrites).where(lt(consoleWrites.at, at)).limit(limit);
  return affectedRows;
}
