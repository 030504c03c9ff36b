import { ER_DUP_ENTRY, HANDLED_COLUMNS } from "../sql/idempotent.ts";
import { OUTBOX_COLUMNS } from "../sql/outbox.ts";
import type { OutboxRow } from "../sql/outbox-rows.ts";

export interface Statement {
  sql: string;
  values: unknown;
}

/** Gives the result of one of the application's own statements: rows, or an object such as `{ affectedRows: 1 }`. */
export type AnswerStatement = (statement: Statement) => unknown;

interface Tables {
  committed: Statement[];
  /** For each handled key: true once it is committed, or a promise for the end of the transaction that holds it. */
  handled: Map<string, true | Promise<void>>;
  answer: AnswerStatement;
  relay(rows: OutboxRow[]): Promise<void>;
}

/** How long each list of the transaction was. */
interface Savepoint {
  name: string;
  statements: number;
  outbox: number;
  keys: number;
}

const SAVEPOINT_STATEMENT =
  /^\s*(savepoint|release|rollback(?:\s+work)?\s+to)\s+(?:savepoint\s+)?`?([^`;]+?)`?\s*;?\s*$/;

interface Transaction {
  statements: Statement[];
  outbox: OutboxRow[];
  keys: string[];
  savepoints: Savepoint[];
  ended: Promise<void>;
  end(): void;
}

/** Stands in for a connection of `mysql2/promise`. */
export class InMemoryConnection {
  readonly #tables: Tables;
  #transaction: Transaction | undefined;
  #destroyed = false;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  async query<Result = unknown>(statement: string | { sql: string }, values?: unknown): Promise<[Result, unknown[]]> {
    if (this.#destroyed) throw new Error("The connection is closed.");
    const sql = typeof statement === "string" ? statement : statement.sql;
    let result: unknown;
    if (/^\s*(begin|start transaction)\b/i.test(sql)) this.#begin();
    else if (/^\s*(commit|rollback)\s*;?\s*$/i.test(sql)) await this.#end(/commit/i.test(sql));
    else if (this.#transaction) result = await this.#run(this.#transaction, { sql, values });
    else {
      result = await this.#run(this.#begin(), { sql, values }).catch((error) =>
        this.#end(false).then(() => Promise.reject(error)),
      );
      await this.#end(true);
    }
    return [(result ?? (/^\s*select\b/i.test(sql) ? [] : { affectedRows: 1 })) as Result, []];
  }

  readonly execute: InMemoryConnection["query"] = (statement, values) => this.query(statement, values);

  async beginTransaction(): Promise<void> {
    await this.query("BEGIN");
  }

  async commit(): Promise<void> {
    await this.query("COMMIT");
  }

  async rollback(): Promise<void> {
    await this.query("ROLLBACK");
  }

  release(): void {}

  destroy(): void {
    this.#destroyed = true;
    void this.#end(false);
  }

  #begin(): Transaction {
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#transaction ??= { statements: [], outbox: [], keys: [], savepoints: [], ended, end };
    return this.#transaction;
  }

  async #run(transaction: Transaction, statement: Statement): Promise<unknown> {
    const [, verb, name] = SAVEPOINT_STATEMENT.exec(statement.sql.toLowerCase()) ?? [];
    if (verb && name) return this.#useSavepoint(transaction, verb, name);
    const [row = []] = Array.isArray(statement.values) ? (statement.values as unknown[][]) : [];
    if (statement.sql.endsWith(`(${OUTBOX_COLUMNS}) VALUES (?)`)) {
      const columns = OUTBOX_COLUMNS.split(", ").map((name, index) => [name, row[index] ?? null]);
      return void transaction.outbox.push(Object.fromEntries(columns));
    }
    if (statement.sql.endsWith(`(${HANDLED_COLUMNS}) VALUES (?)`)) {
      return this.#recordKey(transaction, JSON.stringify([statement.sql, row]));
    }
    const result = await this.#tables.answer(statement);
    transaction.statements.push(statement);
    return result;
  }

  #useSavepoint({ statements, outbox, keys, savepoints }: Transaction, verb: string, name: string): void {
    const index = savepoints.findIndex((savepoint) => savepoint.name === name);
    const found = savepoints[index];
    if (verb === "savepoint") {
      if (found) savepoints.splice(index, 1);
      savepoints.push({ name, statements: statements.length, outbox: outbox.length, keys: keys.length });
    } else if (!found) throw new Error(`SAVEPOINT ${name} does not exist`);
    else if (verb === "release") savepoints.splice(index);
    else {
      savepoints.splice(index + 1);
      statements.splice(found.statements);
      outbox.splice(found.outbox);
      for (const key of keys.splice(found.keys)) this.#tables.handled.delete(key);
    }
  }

  /** As a unique index does, it waits for another transaction that holds the key. */
  async #recordKey(transaction: Transaction, key: string): Promise<void> {
    const { handled } = this.#tables;
    for (let holder = handled.get(key); holder; holder = handled.get(key)) {
      if (holder === true) throw Object.assign(new Error("Duplicate entry"), { errno: ER_DUP_ENTRY });
      await holder;
    }
    if (this.#destroyed) throw new Error("The connection is closed.");
    handled.set(key, transaction.ended);
    transaction.keys.push(key);
  }

  async #end(commit: boolean): Promise<void> {
    const { handled, committed, relay } = this.#tables;
    const transaction = this.#transaction;
    if (!transaction) return;
    this.#transaction = undefined;
    for (const key of transaction.keys) commit ? handled.set(key, true) : handled.delete(key);
    transaction.end();
    if (!commit) return;
    committed.push(...transaction.statements);
    await relay(transaction.outbox);
  }
}

/**
 * Stands in for a pool of `mysql2/promise` in a unit test, also under Drizzle. It has transactions, savepoints, the
 * outbox and the record of handled keys. It does not run the application's own SQL, and only lists it.
 */
export class InMemoryDatabase {
  /** The application's own statements that were committed, in order. */
  readonly committed: Statement[] = [];
  readonly #tables: Tables;

  constructor(relay: Tables["relay"], answer: AnswerStatement) {
    this.#tables = { committed: this.committed, handled: new Map(), answer, relay };
  }

  async getConnection(): Promise<InMemoryConnection> {
    return new InMemoryConnection(this.#tables);
  }

  readonly query: InMemoryConnection["query"] = (statement, values) =>
    new InMemoryConnection(this.#tables).query(statement, values);

  readonly execute: InMemoryConnection["query"] = this.query;

  async end(): Promise<void> {}
}
