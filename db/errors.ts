import { DrizzleQueryError } from "drizzle-orm";
import { Problem } from "../contract/problem.ts";

/** A statement that the server refused. It carries no SQL and no values, so it is safe to log. */
export class DatabaseError extends Error {
  override readonly name = "DatabaseError";
  readonly errno: number;
  readonly code: string;

  constructor(errno: number, code: string, message: string) {
    super(message);
    this.errno = errno;
    this.code = code;
  }
}

export const DUPLICATE_KEY = 1062;
/** A lock wait that timed out. MariaDB also answers NOWAIT with 1205, and MySQL with 3572. */
const LOCK_REFUSED = new Set([1205, 3572]);
/** Deadlock, lock wait timeout, and a row that changed since it was read. */
const CONFLICTS = new Set([1213, 1205, 1020]);
/** `read_only` gives 1290, Aurora's readers 1836, and `innodb_read_only` 1036 or 1874. */
const READ_ONLY = new Set([1036, 1290, 1836, 1874]);
const DISK_FULL = 1021;
const TABLE_FULL = 1114;
/** Too many connections, shutting down, failed commit, interrupted, killed, offline, idle too long. */
const SERVER_AWAY = [1040, 1053, 1180, 1203, 1226, 1317, 1792, 1927, 3032, 4031];
/** A member of a replication group cannot commit, or cannot begin, while the group changes its primary. */
const GROUP_CHANGING = [3100, 3101, 3796, 3797, 3798];
const UNAVAILABLE = new Set([...SERVER_AWAY, ...READ_ONLY, ...GROUP_CHANGING]);

export function unavailable(cause: string): Problem {
  const detail = `The database is not available (${cause}). Try again shortly; a write may or may not have happened.`;
  return new Problem("database_unavailable", detail, { retryAfterSeconds: 1 });
}

function storageFull(table: string | undefined): Problem {
  const what = table === undefined ? "its disk is full" : `the table ${table} is full`;
  const detail = `The database is out of space: ${what}. Writes resume when its disk or its file size limit has room.`;
  return new Problem("database_unavailable", detail, { retryAfterSeconds: 1, reason: "storage_full", table });
}

/** Turns what mysql2 throws, which quotes statements and values, into something that is safe to log and show. */
export function fromDriver(error: unknown): Error {
  if (error instanceof Problem || error instanceof DatabaseError) return error;
  const {
    errno,
    code = "UNKNOWN",
    sqlMessage,
    fatal,
  } = error as { errno?: number; code?: string; sqlMessage?: string; fatal?: boolean };
  if (fatal || sqlMessage === undefined || errno === undefined || UNAVAILABLE.has(errno)) return unavailable(code);
  if (errno === DISK_FULL) return storageFull(undefined);
  if (errno === TABLE_FULL) return storageFull(/'(\w+)'/.exec(sqlMessage)?.[1]);
  const quotesValues = errno === 1064 || errno === DUPLICATE_KEY || errno === 1366 || errno === 1292 || errno === 1300;
  return new DatabaseError(
    errno,
    code,
    `${code}: ${quotesValues ? sqlMessage.replace(/'[\s\S]*'/, "'…'") : sqlMessage}`,
  );
}

/** Drizzle wraps an error in one that lists the parameters. */
export function withoutParameters(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? error.cause : error;
}

/** The transaction met another one, and may succeed if it runs again. */
export function isConflict(error: unknown): boolean {
  return error instanceof DatabaseError && CONFLICTS.has(error.errno);
}

/** Another transaction holds a lock, and this one gave up waiting for it or asked not to wait. Not a deadlock. */
export function isLockRefused(error: unknown): boolean {
  return error instanceof DatabaseError && LOCK_REFUSED.has(error.errno);
}

/** Takes the driver's own error number. */
export function meansReadOnly(errno: number | undefined): boolean {
  return errno !== undefined && READ_ONLY.has(errno);
}
