import { drizzle, type MySql2Database } from "drizzle-orm/mysql2";
import type { QueryOptions } from "mysql2";
import type { Answer, Connection } from "./connections.ts";
import { forShare, inserts, type Sql, type SqlValue, sql } from "./sql.ts";

export interface Written {
  affectedRows: number;
  insertId: number;
}

/** The pool or a transaction. */
export interface Queryable {
  /** VARBINARY comes back as a string, BLOB as a Buffer, and BIGINT and DECIMAL as numbers. */
  query<Row>(statement: Sql): Promise<Row[]>;
  run(statement: Sql): Promise<Written>;
  /** Drizzle, for what is not on a hot path. Never call its `transaction`. */
  readonly orm: MySql2Database;
}

interface Queued {
  text: string;
  resolve?: (result: unknown) => void;
  reject?: (error: unknown) => void;
}

const PACKET_CHARACTERS = 1 << 20;
const BINARY_CHARSET = 63;
const VAR_STRING = 253;

function decodeVarbinary([rows, fields]: Answer): unknown {
  if (!fields || !Array.isArray(rows) || rows.length === 0) return rows;
  for (const field of fields) {
    if (field.characterSet !== BINARY_CHARSET || field.columnType !== VAR_STRING) continue;
    const { name } = field;
    for (const row of rows) if (row[name] !== null) row[name] = row[name].toString();
  }
  return rows;
}

/** Drizzle on top of any way to send a query. */
export function ormOver(send: (query: QueryOptions) => Promise<Answer>): MySql2Database {
  const client = { query: (query: QueryOptions, values: unknown[]) => send({ ...query, values } as QueryOptions) };
  return drizzle({ client: client as never });
}

/**
 * Statements on one connection. Those issued in one turn of the event loop share a round trip, so
 * `Promise.all([a(tx), b(tx)])` costs one. After a statement fails, none that follows it is run.
 */
export class Session implements Queryable {
  /** Whether a locking read waits for a row that another transaction holds. If not, it fails at once. */
  readonly waitsForLocks: boolean;
  private readonly connection: Connection;
  private queue: Queued[] = [];
  private sending: Promise<unknown> = Promise.resolve();
  private flushDue = false;
  private failure: unknown;
  private drizzle: MySql2Database | undefined;

  constructor(connection: Connection, waitsForLocks = true) {
    this.connection = connection;
    this.waitsForLocks = waitsForLocks;
  }

  get forUpdate(): Sql {
    return this.waitsForLocks ? sql`FOR UPDATE` : sql`FOR UPDATE NOWAIT`;
  }

  get forShare(): Sql {
    return forShare(this.waitsForLocks ? "" : "NOWAIT");
  }

  get orm(): MySql2Database {
    this.drizzle ??= ormOver((query) => {
      this.flush();
      return this.inTurn(() => this.connection.send(query));
    });
    return this.drizzle;
  }

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.enqueue(statement) as Promise<Row[]>;
  }

  run(statement: Sql): Promise<Written> {
    return this.enqueue(statement) as Promise<Written>;
  }

  /** Sends a write along with whatever is sent next, at the latest with the COMMIT. */
  defer(statement: Sql): void {
    this.queue.push({ text: statement.text });
  }

  /** Defers `head VALUES rows tail`, however many and large the rows are. */
  deferInsert(head: Sql, rows: readonly (readonly SqlValue[])[], tail?: Sql): void {
    for (const { statement } of inserts(head, rows, tail)) this.defer(statement);
  }

  /** Refuses all further statements, and resolves when the connection is quiet. */
  async end(): Promise<void> {
    this.failure ??= new Error("The transaction has ended");
    await this.sending;
  }

  private enqueue({ text }: Sql): Promise<unknown> {
    if (!this.flushDue) {
      this.flushDue = true;
      process.nextTick(() => this.flush());
    }
    return new Promise((resolve, reject) => this.queue.push({ text, resolve, reject }));
  }

  private inTurn<Result>(send: () => Promise<Result>): Promise<Result> {
    const result = this.sending.then(() => (this.failure ? Promise.reject(this.failure) : send()));
    this.sending = result.catch((error: unknown) => {
      this.failure ??= error;
    });
    return result;
  }

  private flush(): void {
    this.flushDue = false;
    let packet: Queued[] = [];
    let characters = 0;
    for (const statement of this.queue) {
      if (packet.length > 0 && characters + statement.text.length > PACKET_CHARACTERS) {
        this.sendPacket(packet);
        packet = [];
        characters = 0;
      }
      packet.push(statement);
      characters += statement.text.length;
    }
    if (packet.length > 0) this.sendPacket(packet);
    this.queue = [];
  }

  /** Answers once the last statement that is awaited has run. Deferred ones that follow it run while the caller goes on. */
  private sendPacket(packet: Queued[]): void {
    const awaited = packet.findLastIndex(({ resolve }) => resolve) + 1;
    const answers: Answer[] = [];
    const onAnswer = (answer: Answer): void => {
      if (answers.push(answer) !== awaited) return;
      for (const [index, one] of answers.entries()) packet[index]?.resolve?.(decodeVarbinary(one));
    };
    const sql = packet.map(({ text }) => text).join(";");
    this.inTurn(() => this.connection.sendAll(sql, onAnswer)).catch((error: unknown) => {
      for (const { reject } of packet) reject?.(error);
    });
  }
}

export type Transaction = Session;
