// The application's database, described by shape so that the client depends on no driver.

/** A connection or a pool of `mysql2/promise`. */
export interface SqlConnection {
  query(sql: string, values?: never): Promise<unknown>;
}

export interface SqlPool<Connection extends SqlConnection = SqlConnection> extends SqlConnection {
  getConnection(): Promise<Connection & { release(): void; destroy(): void }>;
}

/** A Drizzle database or transaction on mysql2. */
export interface DrizzleDatabase<Transaction = unknown> {
  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result>;
}

export type Database = SqlConnection | DrizzleDatabase;

type PoolConnection = Awaited<ReturnType<SqlPool["getConnection"]>>;
type Work<Result> = (tx: Database) => Promise<Result>;

function isDrizzle(database: Database): database is DrizzleDatabase {
  return "transaction" in database;
}

/** The `mysql2/promise` pool or connection underneath. */
export function driverOf(database: Database): SqlConnection {
  // Drizzle's public way to run SQL needs its `sql` tag, and with it an import of Drizzle.
  const driver = isDrizzle(database) ? (database as { session?: { client?: object } }).session?.client : database;
  if (!driver || !("query" in driver)) throw new TypeError("Expected mysql2, or Drizzle on mysql2.");
  return "promise" in driver && typeof driver.promise === "function" ? driver.promise() : (driver as SqlConnection);
}

export function isPool(driver: SqlConnection): driver is SqlPool {
  return "getConnection" in driver;
}

export function poolOf(database: Database): SqlPool {
  const driver = driverOf(database);
  if (isPool(driver)) return driver;
  throw new TypeError("Expected a pool, not one connection: transactions that share a connection run into each other.");
}

export async function query<Result>(on: SqlConnection, sql: string, values: unknown[] = []): Promise<Result> {
  const [result] = (await on.query(sql, values as never)) as [Result];
  return result;
}

/**
 * Runs `work` with autocommit on and rows as plain objects, whatever the application has set for its pool. If `work`
 * throws, the connection must be closed.
 */
export async function inPlainSession(
  connection: SqlConnection,
  work: (plain: SqlConnection) => Promise<void>,
): Promise<void> {
  const reshaped = {
    query: (sql: string, values: never) =>
      connection.query({ sql, rowsAsArray: false, nestTables: false } as never, values),
  };
  const ask = (on: SqlConnection): Promise<{ commits?: unknown }[]> => query(on, "SELECT @@autocommit AS commits");
  let [session] = await ask(connection);
  // A wrapper around a pool may take statements only as text.
  const plain = session?.commits === undefined ? reshaped : connection;
  if (plain === reshaped) [session] = await ask(plain);
  const isOff = Number(session?.commits) === 0;
  if (isOff) await query(plain, "SET autocommit = 1");
  await work(plain);
  if (isOff) await query(plain, "SET autocommit = 0");
}

/**
 * Closes the transaction's connection if the signal aborts before `work` ends. That rolls it back and frees its locks
 * at once, and code that is still running can write nothing more through it.
 */
async function unlessAborted<Result>(
  tx: Database,
  signal: AbortSignal | undefined,
  work: Work<Result>,
): Promise<Result> {
  if (!signal) return work(tx);
  signal.throwIfAborted();
  let onAbort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => {
      (driverOf(tx) as PoolConnection).destroy();
      reject(signal.reason);
    };
  });
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work(tx), aborted]);
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** Runs `work` in a transaction of the pool or Drizzle database, and gives it that library's own kind of handle. */
export async function inTransaction<Result>(
  database: Database,
  signal: AbortSignal | undefined,
  work: Work<Result>,
): Promise<Result> {
  if (isDrizzle(database)) return database.transaction((tx) => unlessAborted(tx as Database, signal, work));
  const connection = await poolOf(database).getConnection();
  try {
    await connection.query("BEGIN");
    const result = await unlessAborted(connection, signal, work);
    await connection.query("COMMIT");
    connection.release();
    return result;
  } catch (error) {
    await connection.query("ROLLBACK").then(
      () => connection.release(),
      () => connection.destroy(),
    );
    throw error;
  }
}

/** Quotes `table` or `database.table`. */
export function quoted(table: string): string {
  return table
    .split(".")
    .map((part) => `\`${part.replaceAll("`", "``")}\``)
    .join(".");
}

/** Refuses a key that its column would cut short, as it silently does outside strict mode. */
export function fittingKey<Key extends string | undefined>(field: string, key: Key, maxBytes: number): Key {
  if (key == null || Buffer.byteLength(String(key)) <= maxBytes) return key;
  throw new RangeError(`${field} is over the limit of ${maxBytes} bytes.`);
}
