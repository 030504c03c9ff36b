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

type Noted = Omit<NoteRow, "note" | "status">;

async function readNote(tx: Transaction, { topicId, fingerprint }: Noted): Promise<NoteRow | undefined> {
  return (await readNotes(tx, [topicId], [fingerprint]))[0];
}

/** A cause without a note gets an empty one, so that there is a row to lock. */
export async function lockNote(tx: Transaction, noted: Noted): Promise<NoteRow | undefined> {
  await tx.orm
    .insert(errorNotes)
    .values({ ...noted, status: "open" })
    .onDuplicateKeyUpdate({ set: { topicId: noted.topicId } });
  return readNote(tx, noted);
}

/** Changes only the fields given. */
export async function writeNote(tx: Transaction, noted: Noted & Partial<NoteRow>): Promise<NoteRow | undefined> {
  const { topicId, fingerprint, ...change } = noted;
  await tx.orm
    .insert(errorNotes)
    .values({ topicId, fingerprint, ...change, status: change.status ?? "open" })
    .onDuplicateKeyUpdate({ set: change });
  return readNote(tx, noted);
}
