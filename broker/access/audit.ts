import type { AuditRecord } from "../../contract/access.ts";
import type { AuditQuery } from "../../contract/routes/access.ts";
import { isoTime } from "../../contract/values.ts";
import { deferAuditRow, readAuditRows } from "../../db/access/audit-log.ts";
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

/** Records a manual change in the transaction that makes it. */
export function audit(ground: Ground, tx: Transaction, actor: Pick<Actor, "name">, entry: AuditEntry): void {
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
    .catch((err: unknown) => ground.log.error({ err, actor: actor.name, entry }, "a change is not in the audit log"));
}

export async function listAudit(
  ground: Ground,
  actor: Actor,
  query: AuditQuery,
): Promise<{ entries: AuditRecord[]; nextCursor: string | null }> {
  authorize(actor, "admin", query.topic);
  const { rows, nextCursor } = cutPage(await readAuditRows(ground.db, query, actor.topics), query.limit);
  return { entries: rows.map((row) => ({ ...row, id: String(row.id), at: isoTime(row.at) })), nextCursor };
}
