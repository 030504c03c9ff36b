import { byRef, type Delivery } from "../../domain/delivery.ts";
import type { Subqueue, SubqueueChange, SubqueueRef } from "../../domain/subqueue.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, type SqlValue, sql, wanted } from "../sql.ts";
import { selectDeliveries } from "./delivery-rows.ts";
import { rowsAt } from "./find-deliveries.ts";

// The index holds 0 minus the priority, since MariaDB 10.6 reads no index half up and half down.
const rankOf = (priority: number): number => 0 - priority;

/** The highest priority at which a delivery of the group waits in a sub-queue; null if none does. */
export async function readTopPriority(db: Queryable, groupId: number): Promise<number | null> {
  const [row] = await db.query<{ priority: number }>(sql`SELECT 0 - priority_rank AS priority
    FROM subqueues FORCE INDEX (by_turn) WHERE group_id = ${groupId} ORDER BY priority_rank LIMIT 1`);
  return row?.priority ?? null;
}

/** The sub-queues whose turn comes next: by priority, and within one those that have waited longest to be served. */
export function readNextSubqueues(
  db: Queryable,
  groupId: number,
  { upToPriority, exceptKeys, limit }: { upToPriority: number; exceptKeys: readonly string[]; limit: number },
): Promise<Subqueue[]> {
  const allowed =
    exceptKeys.length > 0 ? sql`AND fair_key NOT IN (${exceptKeys.map((key) => Buffer.from(key))})` : sql``;
  return db.query<Subqueue>(sql`SELECT group_id AS groupId, 0 - priority_rank AS priority, fair_key AS fairKey, waiting, turn
    FROM subqueues FORCE INDEX (by_turn) WHERE group_id = ${groupId} AND priority_rank >= ${rankOf(upToPriority)} ${allowed}
    ORDER BY priority_rank, turn LIMIT ${limit}`);
}

type Front = SubqueueRef & { count: number };

/** Up to this length, finding a front's deliveries one by one costs less than parsing a query of its own. */
const SHORT_FRONT = 4;

/** In a correlated subquery, MySQL sorts all of a sub-queue's rows unless ORDER BY names the whole index. */
function inSubqueue(groupId: number, priority: SqlValue, fairKey: SqlValue): Sql {
  return sql`SELECT message_id AS id FROM prioritized FORCE INDEX (by_subqueue)
    WHERE group_id = ${groupId} AND queue_priority = ${priority} AND fair_key = ${fairKey}
    ORDER BY group_id, queue_priority, fair_key, message_id`;
}

/** Queries that together give the ids in one group's fronts, and NULL where a short one has fewer than its count. */
function selectFronts(groupId: number, fronts: readonly Front[]): Sql[] {
  const selects = fronts
    .filter(({ count }) => count > SHORT_FRONT)
    .map(
      ({ priority, fairKey, count }) => sql`(${inSubqueue(groupId, priority, Buffer.from(fairKey))} LIMIT ${count})`,
    );
  const inEach = inSubqueue(groupId, sql`wanted.priority`, sql`UNHEX(wanted.fair_key)`);
  for (let place = 0; place < SHORT_FRONT; place++) {
    const keys = fronts
      .filter(({ count }) => count > place && count <= SHORT_FRONT)
      .map(({ priority, fairKey }) => [priority, fairKey]);
    if (keys.length > 0)
      selects.push(sql`(SELECT (${inEach} LIMIT ${place}, 1) AS id FROM ${wanted(["priority", "fair_key"], keys)})`);
  }
  return selects;
}

/** Locks the first `count` deliveries of each of one group's sub-queues, and returns them by id. */
export async function lockFronts(tx: Transaction, fronts: readonly Front[]): Promise<Delivery[]> {
  const groupId = fronts[0]?.groupId;
  if (groupId === undefined) return [];
  const ids = await tx.query<{ id: number | null }>(joined(selectFronts(groupId, fronts), " UNION ALL "));
  const refs = ids.flatMap(({ id }) => (id === null ? [] : { groupId, messageId: id })).sort(byRef);
  if (refs.length === 0) return [];
  return selectDeliveries(tx, "prioritized", sql`${rowsAt("prioritized", refs)} FOR UPDATE SKIP LOCKED`);
}

function subqueuesAt(refs: readonly SubqueueRef[]): Sql {
  const keys = refs.map(({ groupId, priority, fairKey }) => [groupId, rankOf(priority), fairKey]);
  return sql`${wanted(["group_id", "priority_rank", "fair_key"], keys)} STRAIGHT_JOIN subqueues s FORCE INDEX (PRIMARY)
    ON s.group_id = wanted.group_id AND s.fair_key = UNHEX(wanted.fair_key) AND s.priority_rank = wanted.priority_rank`;
}

/** A sub-queue has a row while deliveries wait in it. Rows are written in one order, so that transactions do not deadlock. */
export function writeSubqueues(tx: Transaction, changes: readonly SubqueueChange[]): void {
  const sorted = changes.toSorted(
    (a, b) =>
      a.groupId - b.groupId || (a.fairKey === b.fairKey ? a.priority - b.priority : a.fairKey < b.fairKey ? -1 : 1),
  );
  // An INSERT cannot be told not to wait.
  if (!tx.waitsForLocks && sorted.length > 0) tx.defer(sql`SELECT 1 FROM ${subqueuesAt(sorted)} ${tx.forUpdate}`);
  tx.deferInsert(
    sql`INSERT INTO subqueues (group_id,fair_key,priority_rank,waiting,turn,served)`,
    sorted.map((one) => [one.groupId, one.fairKey, rankOf(one.priority), one.added, one.turn, one.served]),
    sql`ON DUPLICATE KEY UPDATE waiting = waiting + VALUES(waiting), turn = IF(VALUES(served), VALUES(turn), turn)`,
  );
  const shrunk = sorted.filter(({ added }) => added <= 0);
  if (shrunk.length > 0) tx.defer(sql`DELETE s FROM ${subqueuesAt(shrunk)} WHERE s.waiting <= 0`);
}

/** The fair keys with the most pending deliveries. */
export function readBusiestFairKeys(
  db: Queryable,
  groupId: number,
  limit: number,
): Promise<{ fairKey: string; waiting: number }[]> {
  return db.query(sql`SELECT fair_key AS fairKey, SUM(waiting) AS waiting FROM subqueues FORCE INDEX (PRIMARY)
    WHERE group_id = ${groupId} AND fair_key <> '' GROUP BY fair_key ORDER BY 2 DESC, 1 LIMIT ${limit}`);
}

/** For each priority in these groups, its pending deliveries and how many fair keys they have. */
export function readPriorityLevels(
  db: Queryable,
  groupIds: readonly number[],
): Promise<{ groupId: number; priority: number; waiting: number; keys: number }[]> {
  return db.query(sql`SELECT group_id AS groupId, 0 - priority_rank AS priority, SUM(waiting) AS waiting, COUNT(*) AS \`keys\`
    FROM subqueues FORCE INDEX (PRIMARY) WHERE group_id IN (${groupIds}) GROUP BY group_id, priority_rank`);
}

export async function whichSubqueuesExist(db: Queryable, refs: readonly SubqueueRef[]): Promise<SubqueueRef[]> {
  if (refs.length === 0) return [];
  return db.query(
    sql`SELECT s.group_id AS groupId, 0 - s.priority_rank AS priority, s.fair_key AS fairKey FROM ${subqueuesAt(refs)}`,
  );
}
