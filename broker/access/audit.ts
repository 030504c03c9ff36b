import type { AuditRecord } from "../../contract/access.ts";
import type { AuditQuery } from "../../contract/routes/access.ts";
import { isoTime } from "../../contract/values.ts";
import { deferAuditRow, readAuditNames, readAuditRows, readCreationId } from "../../db/access/audit-log.ts";
import { deferWriteApplied } from "../../db/access/console-writes.ts";
import { DatabaseError, DUPLICATE_KEY } from "../../db/errors.ts";
import type { Transaction } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import { type Actor, authorize } from "./actor.ts";
import { cutPage } from "./page.ts";

export interface AuditEntry {
  /** Such as `group.update` or `message.redrive`. */
  action: string;
  topic?: string;
  /** The name or id of what was changed. */
  target: string;
  /** Never a body or a secret. */
  detail?: object;
}

/** Records a manual change in the transaction that makes it, which fails if it repeats a write from the console. */
export function audit(ground: Ground, tx: Transaction, actor: Pick<Actor, "name" | "write">, entry: AuditEntry): void {
  if (actor.write) deferWriteApplied(tx, actor.write, ground.clock.now());
  deferAuditRow(tx, {
    at: ground.clock.now(),
    actor: actor.name,
    action: entry.action,
    topic: entry.topic ?? null,
    target: entry.target,
    detail: entry.detail ? { ...entry.detail } : null,
  });
}

/** For a change that shares its transaction with others'. It has happened, so a failure here is only logged. */
export async function auditAfterwards(ground: Ground, actor: Actor, entry: AuditEntry): Promise<void> {
  await ground.db
    .transaction(async (tx) => audit(ground, tx, actor, entry))
    .catch((err: unknown) => {
      const isRecorded = err instanceof DatabaseError && err.errno === DUPLICATE_KEY;
      if (!isRecorded) ground.log.error({ err, actor: actor.name, entry }, "a change is not in the audit log");
    });
}

function sameLetters(a: string, b: string): boolean {
  return a.normalize("NFC").toLowerCase() === b.normalize("NFC").toLowerCase();
}

/** The spellings that the log holds of a name in any letter case, so that the search can use an index. */
async function spellingsOf(ground: Ground, column: "actor" | "topic", name?: string): Promise<string[] | undefined> {
  return name ? (await readAuditNames(ground.db, column)).filter((known) => sameLetters(known, name)) : undefined;
}

async function creationIdOf({ db }: Ground, { name, topics, tokenId }: Actor): Promise<number> {
  if (topics === null) return 0;
  return tokenId === undefined
    ? readCreationId(db, "user", name)
    : readCreationId(db, "token", name.replace("token:", ""));
}

export async function listAudit(
  ground: Ground,
  actor: Actor,
  query: AuditQuery,
): Promise<{ entries: AuditRecord[]; nextCursor: string | null }> {
  const { topic, cursor, limit } = query;
  authorize(actor, "admin", topic && (actor.topics?.find((own) => sameLetters(own, topic)) ?? topic));
  const filter = {
    actors: await spellingsOf(ground, "actor", query.actor),
    topics: await spellingsOf(ground, "topic", topic),
    action: query.action?.toLowerCase(),
  };
  const reader = { ...actor, creationId: await creationIdOf(ground, actor) };
  const { rows, nextCursor } = cutPage(await readAuditRows(ground.db, reader, filter, { cursor, limit }), limit);
  return { entries: rows.map((row) => ({ ...row, id: String(row.id), at: isoTime(row.at) })), nextCursor };
}
