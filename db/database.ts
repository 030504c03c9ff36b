import { setTimeout as sleep } from "node:timers/promises";
import type { MySql2Database } from "drizzle-orm/mysql2";
import { Problem } from "../contract/problem.ts";
import type { Connection, Connections } from "./connections.ts";
import { isConflict, isLockRefused, withoutParameters } from "./errors.ts";
import { ormOver, type Queryable, Session, type Transaction, type Written } from "./session.ts";
import { type Sql, sql } from "./sql.ts";

const CONFLICT_PATIENCE_MS = 5000;

/** Marks the loss of the database during a COMMIT, after which nobody knows whether the transaction took effect. */
function throwUncertain(error: unknown): never {
  if (!(error instanceof Problem) || error.code !== "database_unavailable" || error.extensions.reason) throw error;
  throw new Problem(error.code, error.message, { ...error.extensions, mayHaveCommitted: true });
}

export class Database implements Queryable {
  readonly connections: Connections;
  readonly orm: MySql2Database;

  constructor(connections: Connections) {
    this.connections = connections;
    this.orm = ormOver((query) => this.borrow((connection) => connection.send(query)));
  }

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.borrow((connection) => new Session(connection).query(statement));
  }

  run(statement: Sql): Promise<Written> {
    return this.borrow((connection) => new Session(connection).run(statement));
  }

  /**
   * Runs `work` and commits. After a deadlock or a lock timeout all of it runs again, so it must change nothing but
   * the database. It must not use the pool either: with every connection in such a transaction, none would finish.
   * Without `waitsForLocks`, a lock that is refused is thrown to the caller.
   */
  async transaction<Result>(work: (tx: Transaction) => Promise<Result>, waitsForLocks = true): Promise<Result> {
    const giveUpAt = performance.now() + CONFLICT_PATIENCE_MS;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.once([sql`BEGIN`], work, waitsForLocks);
      } catch (error) {
        if (!isConflict(error) || (!waitsForLocks && isLockRefused(error))) throw error;
        if (performance.now() > giveUpAt) {
          throw new Problem("overloaded", "Rows that this request needs stayed locked. Nothing changed; try again.");
        }
        await sleep(Math.random() * Math.min(2 ** attempt, 50));
      }
    }
  }

  /** Reads that all see one moment, so that a delivery on its way between tables is seen exactly once. */
  snapshot<Result>(work: (view: Queryable) => Promise<Result>): Promise<Result> {
    return this.once([sql`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`, sql`START TRANSACTION READ ONLY`], work);
  }

  /** Lends one connection, for work that keeps state in it such as a named lock. */
  async borrow<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const connection = await this.connections.acquire();
    try {
      return await work(connection);
    } finally {
      connection.release();
    }
  }

  private async once<Result>(
    begin: Sql[],
    work: (tx: Transaction) => Promise<Result>,
    waitsForLocks = true,
  ): Promise<Result> {
    const connection = await this.connections.acquire();
    const tx = new Session(connection, waitsForLocks);
    try {
      for (const statement of begin) tx.defer(statement);
      const result = await work(tx);
      await tx.run(sql`COMMIT`).catch(throwUncertain);
      connection.release();
      return result;
    } catch (error) {
      await tx.end();
      await connection.send({ sql: "ROLLBACK" }).then(
        () => connection.release(),
        () => connection.destroy(),
      );
      throw withoutParameters(error);
    }
  }
}
