import { randomUUID } from "node:crypto";
import { LIMITS } from "../../contract/limits.ts";
import type { CancelOptions, NewMessage, RescheduleOptions } from "../ground/interfaces.ts";
import { named } from "../ground/paths.ts";
import { traced } from "../ground/trace.ts";
import { toWire, withSoundNumbers } from "../publish/encode.ts";
import { type Database, driverOf, fittingKey, isPool, query, quoted } from "./database.ts";

export const OUTBOX_TABLE = "glassmq_outbox";
export const OUTBOX_COLUMNS = "topic, data, content_type, message_key, order_key, dedup_key, fields";

export interface TableOptions {
  table?: string;
}

/** The statement that creates the outbox, for a migration. */
export function outboxTableSql({ table = OUTBOX_TABLE }: TableOptions = {}): string {
  return `CREATE TABLE IF NOT EXISTS ${quoted(table)} (
  id           BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  topic        VARCHAR(128) NOT NULL,
  data         LONGTEXT,
  content_type VARCHAR(255) DEFAULT 'application/json',
  message_key  VARCHAR(255),
  order_key    VARCHAR(255),
  dedup_key    VARCHAR(255) NOT NULL DEFAULT (UUID()),
  fields       LONGTEXT,
  created_at   TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  refused      BOOLEAN NOT NULL DEFAULT FALSE,
  refusal      TEXT,
  KEY by_refused (refused, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin`;
}

/** `values` are those of `OUTBOX_COLUMNS` after the topic. */
async function insertRow(
  tx: Database,
  topic: string,
  values: unknown[],
  { table = OUTBOX_TABLE }: TableOptions,
): Promise<void> {
  const connection = driverOf(tx);
  if (isPool(connection)) {
    throw new TypeError("enqueue needs the transaction or its connection. A pool would commit the row by itself.");
  }
  const row = [fittingKey("topic", named("topic", topic), 4 * LIMITS.nameLength), ...values];
  await query(connection, `INSERT INTO ${quoted(table)} (${OUTBOX_COLUMNS}) VALUES (?)`, [row]);
}

/** Writes a message in the application's own transaction. A relay publishes it if that commits. */
export async function enqueue(
  tx: Database,
  { topic, ...message }: NewMessage & { topic: string },
  options: TableOptions = {},
): Promise<void> {
  const { data, contentType, key, orderKey, dedupKey, ...fields } = toWire(traced(message));
  const isJson = data !== undefined && typeof data !== "string";
  const text = isJson ? JSON.stringify(data) : data;
  // The driver would turn it into U+FFFD.
  if (text?.isWellFormed() === false) throw new TypeError("data holds half a surrogate pair; send it as bytes.");
  const values = [
    text,
    fittingKey("contentType", contentType ?? (isJson ? "application/json" : undefined), LIMITS.keyBytes),
    fittingKey("key", key, LIMITS.keyBytes),
    fittingKey("orderKey", orderKey || undefined, LIMITS.keyBytes),
    fittingKey("dedupKey", dedupKey || randomUUID(), LIMITS.keyBytes),
    JSON.stringify(fields),
  ];
  await insertRow(tx, topic, values, options);
}

type OnKey<Options> = { topic: string; key: string } & Omit<Options, "idempotencyKey">;

async function enqueueAction(
  tx: Database,
  action: string,
  { topic, key, ...fields }: OnKey<object>,
  options: TableOptions,
): Promise<void> {
  if (key == null) throw new TypeError(`A ${action} needs the key of the messages.`);
  const values = [
    null,
    null,
    fittingKey("key", key, LIMITS.keyBytes),
    null,
    randomUUID(),
    JSON.stringify({ action, ...fields }),
  ];
  await insertRow(tx, topic, values, options);
}

/** Writes a `cancel` in the application's own transaction. A relay sends it after the earlier rows of its key. */
export function enqueueCancel(tx: Database, cancel: OnKey<CancelOptions>, options: TableOptions = {}): Promise<void> {
  return enqueueAction(tx, "cancel", cancel, options);
}

/** The same for a `reschedule`. A `delayMs` counts from when the row is relayed. */
export async function enqueueReschedule(
  tx: Database,
  move: OnKey<RescheduleOptions>,
  options: TableOptions = {},
): Promise<void> {
  if ((move.delayMs == null) === (move.deliverAt == null)) throw new TypeError("Give one of delayMs and deliverAt.");
  await enqueueAction(tx, "reschedule", withSoundNumbers(move), options);
}
