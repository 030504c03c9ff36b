import type { Connection } from "./connections.ts";
import { DatabaseError, DUPLICATE_KEY } from "./errors.ts";
import { passId } from "./health/trial-rows.ts";

const EPOCH = Date.UTC(2025, 0, 1);
/** Faster than any database stores messages, and slow enough for 15 digits to last beyond the year 2130. */
const MESSAGE_IDS_PER_MS = 250;
/** A clock that is centuries ahead must not use up the 15 digits that receipts and search allow. */
const HIGHEST_FLOOR = 9e14;
/** Besides messages, the tables whose ids callers see. They get one id for each millisecond. */
const OTHER_TABLES = [
  "releases",
  "operations",
  "erasures",
  "alert_incidents",
  "alert_notices",
  "alert_rules",
  "alert_channels",
  "api_tokens",
  "audit_log",
];

interface Latest {
  now: number;
  id: number | null;
  publishedAt: number | null;
}

/**
 * A restore or a lossy failover sets the id counters back, and leaves no sign of it: a restored snapshot looks like a
 * server that crashed. Only the clock does not go back. So this raises the counters to a floor that grows with time,
 * faster than ids are ever used. Whatever was given out since the backup lies below the floor of now.
 */
export async function raiseIds(connection: Connection): Promise<void> {
  const [rows] = await connection.send({
    sql: `SELECT FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000) AS now, (SELECT MAX(id) FROM messages) AS id,
      (SELECT published_at FROM messages ORDER BY id DESC LIMIT 1) AS publishedAt`,
  });
  const [{ now, id, publishedAt }] = rows as [Latest];
  const elapsedMs = Math.max(now - EPOCH, 1);
  // The second floor is the higher one only if ids are ahead of the clock, as after a clock was wrong once.
  const sinceLatest = (id ?? 0) + (now - (publishedAt ?? now)) * MESSAGE_IDS_PER_MS;
  const messageFloor = Math.min(Math.max(elapsedMs * MESSAGE_IDS_PER_MS, sinceLatest), HIGHEST_FLOOR);
  await passId(connection, "messages", messageFloor).catch(unlessTaken);
  for (const table of OTHER_TABLES) await passId(connection, table, elapsedMs).catch(unlessTaken);
}

/** The first start makes a user, so a database with no user and no topic has never given out an id. */
export async function isUnused(connection: Connection): Promise<boolean> {
  const [rows] = await connection.send({
    sql: "SELECT EXISTS (SELECT 1 FROM users) OR EXISTS (SELECT 1 FROM topics) AS used",
  });
  return (rows as { used: number }[])[0]?.used === 0;
}

/** If a row has that id, the counter is past it. */
function unlessTaken(error: unknown): void {
  if (!(error instanceof DatabaseError && error.errno === DUPLICATE_KEY)) throw error;
}
