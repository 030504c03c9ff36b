import { createHash } from "node:crypto";
import { hasCode } from "../ground/error.ts";
import type { CancelOptions, RescheduleOptions } from "../ground/interfaces.ts";
import { type OutboxRow, parseFields } from "./outbox-rows.ts";

/** What the relay needs for rows that cancel or reschedule. `GlassMQ` and `InMemoryQueue` have both. */
export interface KeyActions {
  cancel(topic: string, key: string, options: CancelOptions): Promise<unknown>;
  reschedule(topic: string, key: string, options: RescheduleOptions): Promise<unknown>;
}

/** A row without a body, whose `fields` name an `action`. */
export function isAction({ data, fields }: OutboxRow): boolean {
  try {
    return data === null && "action" in parseFields(fields);
  } catch {
    return false;
  }
}

/**
 * How many rows from the front may go together: their messages first, and then their actions side by side. That keeps
 * each key's order until a row follows an action on its key. A message without a key may get one from `keyPath`.
 */
export function countTogether(rows: OutboxRow[]): number {
  const actedOn = new Set<string | null>();
  for (const [index, row] of rows.entries()) {
    if (actedOn.has(row.message_key)) return index;
    if (isAction(row)) actedOn.add(row.message_key).add(null);
  }
  return rows.length;
}

/** Throws a TypeError if the row can never be an action. */
export async function runAction(publisher: Partial<KeyActions>, row: OutboxRow): Promise<void> {
  const { action, ...fields } = parseFields(row.fields);
  if (action !== "cancel" && action !== "reschedule") throw new TypeError('action must be "cancel" or "reschedule".');
  if (row.message_key === null) throw new TypeError(`A ${action} needs message_key.`);
  if (!publisher[action]) throw new TypeError(`The relay's publisher cannot ${action}.`);
  // A late repeat from another relay must not touch a newer message under the same key.
  const idempotencyKey = createHash("sha256").update(`${row.id} ${row.dedup_key}`).digest("base64url");
  try {
    await publisher[action](row.topic, row.message_key, { ...fields, idempotencyKey });
  } catch (error) {
    // A topic that does not exist has nothing to act on.
    if (!hasCode(error, "topic_not_found")) throw error;
  }
}
