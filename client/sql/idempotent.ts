import { LIMITS } from "../../contract/limits.ts";
import { dead, duplicate, isVerdict } from "../consume/verdict.ts";
import type { Delivery, FullContext, Handler } from "../ground/interfaces.ts";
import {
  type Database,
  type DrizzleDatabase,
  driverOf,
  inTransaction,
  isPool,
  poolOf,
  query,
  quoted,
  type SqlConnection,
  type SqlPool,
} from "./database.ts";
import type { TableOptions } from "./outbox.ts";

const HANDLED_TABLE = "glassmq_handled";
export const HANDLED_COLUMNS = "topic, group_name, handled_key, generation";
export const ER_DUP_ENTRY = 1062;
const ER_LOCK_DEADLOCK = 1213;
const LOST_RACE = Symbol("lost race");
const FORGET_ROWS = 1000;

/** The statement that creates the record of handled keys, for a migration. */
export function handledTableSql({ table = HANDLED_TABLE }: TableOptions = {}): string {
  return `CREATE TABLE IF NOT EXISTS ${quoted(table)} (
  topic       VARBINARY(512) NOT NULL,
  group_name  VARBINARY(512) NOT NULL,
  handled_key VARBINARY(255) NOT NULL,
  generation  INT UNSIGNED NOT NULL,
  handled_at  TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (topic, group_name, handled_key, generation),
  KEY by_age (handled_at)
) ENGINE = InnoDB`;
}

export interface IdempotentOptions<Data, Tx> extends TableOptions {
  /** A mysql2 pool or a Drizzle database. */
  database: DrizzleDatabase<Tx> | SqlPool<Tx & SqlConnection>;
  /** What must take effect once, such as an order number. Default: the message's id. */
  key?: (delivery: Delivery<Data>) => string | undefined;
}

/**
 * Makes a handler take effect once per key. Its writes through `tx` commit together with a record of the key, so a
 * repeat finds the record and is skipped. An error, a verdict other than `succeed`, or the abort of `signal` rolls
 * back both.
 */
export function idempotent<Data, Tx>(
  { database, key: keyOf = ({ id }) => id, table = HANDLED_TABLE }: IdempotentOptions<Data, Tx>,
  handler: (delivery: Delivery<Data>, tx: Tx, context: FullContext) => unknown,
): Handler<Data> {
  poolOf(database);
  const insert = `INSERT INTO ${quoted(table)} (${HANDLED_COLUMNS}) VALUES (?)`;
  return async (delivery, context) => {
    const key = String(keyOf(delivery) ?? "");
    // Messages without a key would all count as repeats of the first.
    if (key === "") throw dead("The message has no idempotency key.");
    if (Buffer.byteLength(key) > LIMITS.keyBytes) throw dead(`The idempotency key is over ${LIMITS.keyBytes} bytes.`);
    const attempt = async (tx: Database): Promise<unknown> => {
      try {
        // A concurrent repeat waits here for the first to commit or roll back.
        await query(driverOf(tx), insert, [[delivery.topic, delivery.group, key, delivery.generation]]);
      } catch (error) {
        const { errno } = error as { errno?: number };
        // If the first rolls back, the repeats that waited for it deadlock.
        if (errno === ER_LOCK_DEADLOCK) return LOST_RACE;
        throw errno === ER_DUP_ENTRY ? duplicate() : error;
      }
      try {
        const ending = await handler(delivery, tx as Tx, context as FullContext);
        if (isVerdict(ending)) throw ending;
      } catch (ending) {
        if (isVerdict(ending) && ending.decision.kind === "success") return ending;
        throw ending;
      }
    };
    for (;;) {
      // An application's test may call the handler without a context.
      const ending = await inTransaction(database, context?.signal, attempt);
      if (ending !== LOST_RACE) return ending;
    }
  };
}

/** Removes the records of keys handled longer ago than `olderThanMs`, in small steps. Returns how many. */
export async function forgetHandled(
  database: Database,
  { olderThanMs, table = HANDLED_TABLE }: TableOptions & { olderThanMs: number },
): Promise<number> {
  const sql = `DELETE FROM ${quoted(table)} WHERE handled_at < NOW() - INTERVAL ? SECOND ORDER BY handled_at LIMIT ?`;
  const values = [Math.ceil(olderThanMs / 1000), FORGET_ROWS];
  const step = (on: Database): Promise<{ affectedRows: number }> => query(driverOf(on), sql, values);
  for (let removed = 0; ; ) {
    // A pool's sessions may not commit by themselves.
    const { affectedRows } = await (isPool(driverOf(database))
      ? inTransaction(database, undefined, step)
      : step(database));
    removed += affectedRows;
    if (affectedRows < FORGET_ROWS) return removed;
  }
}
