import { decodeBase64 } from "../../contract/base64.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { NewMessage } from "../ground/interfaces.ts";
import { query, quoted, type SqlConnection } from "./database.ts";
import { OUTBOX_COLUMNS } from "./outbox.ts";

export interface OutboxRow {
  id: string;
  topic: string;
  data: string | null;
  content_type: string | null;
  message_key: string | null;
  order_key: string | null;
  dedup_key: string;
  fields: string | null;
}

const HELD = "It waits for an earlier row with its key, and goes on by itself after that one.";
const BATCH_ROWS = 500;
/** Leaves room in a request for the escapes that JSON adds. */
const BATCH_BYTES = LIMITS.requestBytes / 8;
/** It stands for its text, which parsing would round. */
const NUMBER_AS_KEY = /("(?:key|orderKey|dedupKey|fairKey|routingKey)"\s*:\s*)(-?\d[\d.eE+-]*)/g;

/** The relay's queries. None takes a lock to read, so the application's transactions never wait for the relay. */
export class OutboxRows {
  readonly #connection: SqlConnection;
  readonly #table: string;

  constructor(connection: SqlConnection, table: string) {
    this.#connection = connection;
    this.#table = quoted(table);
  }

  /**
   * The oldest rows, leaving out refused ones and those that wait behind them. It always starts from the front: ids are
   * not in commit order, so "after the last id" would lose rows.
   */
  async nextIds(skippedTopics: string[]): Promise<string[]> {
    const rows = await query<{ row_id: string; size: number | string }[]>(
      this.#connection,
      `SELECT CAST(next.id AS CHAR) AS row_id, COALESCE(LENGTH(data), 0) + COALESCE(LENGTH(fields), 0) AS size
       FROM ${this.#table} AS next FORCE INDEX (by_refused)
       WHERE refused = FALSE ${skippedTopics.length > 0 ? "AND topic NOT IN (?)" : ""} AND NOT EXISTS (
         SELECT 1 FROM ${this.#table} AS head FORCE INDEX (by_refused)
         WHERE head.refused = TRUE AND head.id < next.id AND head.topic = next.topic
           AND (head.order_key = next.order_key
             OR (head.message_key = next.message_key AND head.data IS NULL AND head.fields LIKE '%"action"%')))
       ORDER BY next.id LIMIT ${BATCH_ROWS}`,
      [skippedTopics],
    );
    const ids: string[] = [];
    let bytes = 0;
    for (const { row_id, size } of rows) {
      bytes += Number(size);
      if (ids.length > 0 && bytes > BATCH_BYTES) break;
      ids.push(row_id);
    }
    return ids;
  }

  read(ids: string[]): Promise<OutboxRow[]> {
    return query(
      this.#connection,
      `SELECT CAST(next.id AS CHAR) AS id, ${OUTBOX_COLUMNS}
       FROM ${this.#table} AS next WHERE next.id IN (?) ORDER BY next.id`,
      [ids.map(BigInt)],
    );
  }

  /** Driven from the list of ids, since `WHERE id IN` scans a small table and waits on rows that are not committed. */
  async remove(rows: OutboxRow[]): Promise<void> {
    const ids = rows.map(({ id }) => `SELECT ${BigInt(id)} AS id`).join(" UNION ALL ");
    // At this level a row that another relay removed first leaves no gap lock in the way of inserts.
    await query(this.#connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    await query(
      this.#connection,
      `DELETE ${this.#table} FROM (${ids}) AS sent
       STRAIGHT_JOIN ${this.#table} FORCE INDEX (PRIMARY) ON ${this.#table}.id = sent.id`,
    );
  }

  async refuse({ id }: OutboxRow, reason: string): Promise<void> {
    const sql = `UPDATE ${this.#table} SET refused = TRUE, refusal = ? WHERE id = ?`;
    await query(this.#connection, sql, [reason, BigInt(id)]);
  }

  /**
   * An action must follow the earlier rows of its key. If one is still here, it was set aside or waits behind one that
   * was. The action is then set aside too, which in turn holds back the later rows of the key. Returns whether it was.
   */
  async holdIfBehind(row: OutboxRow): Promise<boolean> {
    const isBehind = await this.#isBehind(row);
    if (isBehind) await this.refuse(row, HELD);
    return isBehind;
  }

  /** Takes back the actions that `holdIfBehind` set aside, once their earlier rows are gone. */
  async releaseHeld(): Promise<void> {
    const held = await query<OutboxRow[]>(
      this.#connection,
      `SELECT CAST(id AS CHAR) AS id, topic, message_key FROM ${this.#table} FORCE INDEX (by_refused)
       WHERE refused = TRUE AND refusal = ?`,
      [HELD],
    );
    const release = `UPDATE ${this.#table} SET refused = FALSE, refusal = NULL WHERE id = ?`;
    for (const row of held) if (!(await this.#isBehind(row))) await query(this.#connection, release, [BigInt(row.id)]);
  }

  /** Takes the lock that this table's relays share, if it is free. */
  async tryLock(): Promise<boolean> {
    const sql = `SELECT GET_LOCK(${this.#lockName()}, 0) AS taken`;
    const [row] = await query<{ taken: unknown }[]>(this.#connection, sql, [this.#table]);
    return Number(row?.taken) === 1;
  }

  async unlock(): Promise<void> {
    await query(this.#connection, `DO RELEASE_LOCK(${this.#lockName()})`, [this.#table]);
  }

  async #isBehind({ id, topic, message_key }: OutboxRow): Promise<boolean> {
    const sql = `SELECT 1 FROM ${this.#table} FORCE INDEX (PRIMARY) WHERE id < ? AND topic = ? AND message_key = ? LIMIT 1`;
    return (await query<unknown[]>(this.#connection, sql, [BigInt(id), topic, message_key])).length > 0;
  }

  /** Lock names hold for the whole server, and have at most 64 characters. */
  #lockName(): string {
    return "SHA2(CONCAT_WS('.', 'glassmq', DATABASE(), ?), 256)";
  }
}

/** Throws a TypeError if the row can never be a message. */
export function messageOf(row: OutboxRow): NewMessage {
  const { dataBase64, ...fields } = parseFields(row.fields);
  if ((row.data === null) === (typeof dataBase64 !== "string")) {
    throw new TypeError("The row needs exactly one of data, and dataBase64 in fields.");
  }
  const data = row.data ?? decodeBase64(dataBase64 as string);
  if (data === undefined) throw new TypeError("dataBase64 in fields is not Base64.");
  return {
    contentType: row.content_type ?? undefined,
    key: row.message_key ?? undefined,
    orderKey: row.order_key ?? undefined,
    dedupKey: row.dedup_key,
    ...fields,
    data,
  };
}

/** A null counts as left out, as SQL gives one for any value that is missing. */
export function parseFields(json: string | null): Record<string, unknown> {
  const text = (json || "{}").replace(NUMBER_AS_KEY, '$1"$2"');
  try {
    if (/^\s*\{/.test(text))
      return Object.fromEntries(Object.entries(JSON.parse(text)).filter(([, value]) => value !== null));
  } catch {
    // The parser's message would quote the text.
  }
  throw new TypeError("fields is not a JSON object.");
}
