import { and, eq, inArray } from "drizzle-orm";
import { errorNotes } from "../schema/insight.ts";
import type { Queryable, Transaction } from "../session.ts";

export type NoteRow = typeof errorNotes.$inferSelect;

/** The causes in these topics that the team has marked as ignored. */
export async function readIgnoredCauses(
  db: Queryable,
  topicIds: number[],
): Promise<Pick<NoteRow, "topicId" | "fingerprint">[]> {
  return await db.orm
    .select({ topicId: errorNotes.topicId, fingerprint: errorNotes.fingerprint })
    .from(errorNotes)
    .where(and(inArray(errorNotes.topicId, topicIds), eq(errorNotes.status, "ignored")));
}

export async function readNotes(db: Queryable, topicIds: number[], fingerprints: string[]): Promise<NoteRow[]> {
  return await db.orm
    .select()
    .from(errorNotes)
    .where(and(inArray(errorNotes.topicId, topicIds), inArray(errorNotes.fingerprint, fingerprints)));
}

/** Changes only the fields given. */
export async function writeNote(
  tx: Transaction,
  { topicId, fingerprint, ...change }: Omit<NoteRow, "note" | "status"> & Partial<NoteRow>,
): Promise<NoteRow | undefined> {
  await tx.orm
    .insert(errorNotes)
    .values({ topicId, fingerprint, ...change, status: change.status ?? "open" })
    .onDuplicateKeyUpdate({ set: change });
  const [row] = await tx.orm
    .select()
    .from(errorNotes)
    .where(and(eq(errorNotes.topicId, topicId), eq(errorNotes.fingerprint, fingerprint)));
  return row;
}
