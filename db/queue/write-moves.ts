import { LIMITS } from "../../contract/limits.ts";
import type { Delivery, Move, Run } from "../../domain/delivery.ts";
import type { Transaction } from "../session.ts";
import { replacing, type Sql, sql, trusted } from "../sql.ts";
import { homeOf } from "./delivery.ts";
import { COLUMNS, ROW_HOMES, type RowHome, toRow } from "./delivery-rows.ts";
import { byRef, rowsAt } from "./find-deliveries.ts";
import { insertRuns, LONGEST_RUN, removeFromRuns } from "./runs.ts";

/** Deliveries of one group with consecutive ids, which one statement can write. */
interface Range {
  last: Delivery;
  length: number;
  heaviest: number;
}

const SHORTEST_RANGE = 8;
const UPDATE_DETOUR = replacing(...COLUMNS.detours.slice(2));

function findRanges(
  deliveries: Delivery[],
  alike: (a: Delivery, b: Delivery) => boolean,
): { ranges: Range[]; scattered: Delivery[] } {
  deliveries.sort(byRef);
  const ranges: Range[] = [];
  const scattered: Delivery[] = [];
  let start = 0;
  let heaviest = 0;
  for (let index = 0; index < deliveries.length; index++) {
    const last = deliveries[index] as Delivery;
    const next = deliveries[index + 1];
    const length = index + 1 - start;
    heaviest = Math.max(heaviest, last.responseBytes);
    const follows = next?.groupId === last.groupId && next.messageId === last.messageId + 1;
    if (follows && length < LONGEST_RUN && alike(last, next)) continue;
    if (length >= SHORTEST_RANGE) ranges.push({ last, length, heaviest });
    else scattered.push(...deliveries.slice(start, index + 1));
    start = index + 1;
    heaviest = 0;
  }
  return { ranges, scattered };
}

function idsOf({ last, length }: Range): Sql {
  return sql`BETWEEN ${last.messageId - length + 1} AND ${last.messageId}`;
}

function deleteRows(tx: Transaction, home: RowHome, deliveries: Delivery[]): void {
  const { ranges, scattered } = findRanges(deliveries, () => true);
  for (const range of ranges) {
    // LIMIT keeps it from locking the row after the range, which another claim may hold.
    tx.defer(sql`DELETE FROM ${trusted(home)} WHERE group_id = ${range.last.groupId} AND message_id ${idsOf(range)}
      ORDER BY message_id LIMIT ${range.length}`);
  }
  const [only] = scattered;
  if (scattered.length > 1) tx.defer(sql`DELETE d FROM ${rowsAt(home, scattered)}`);
  else if (only)
    tx.defer(sql`DELETE FROM ${trusted(home)} WHERE group_id = ${only.groupId} AND message_id = ${only.messageId}`);
}

/** On the straight path, when two rows differ only in what their messages can supply. A lease has one consumer. */
const ALIKE: Record<RowHome, (a: Delivery, b: Delivery) => boolean> = {
  fresh: (a, b) => a.dueAt === b.dueAt && a.maxRetries === b.maxRetries,
  succeeded: (a, b) => a.dueAt === b.dueAt && a.changedAt === b.changedAt && a.leaseId === b.leaseId,
  detours: () => false,
  archive: () => false,
};
const FROM_MESSAGE: Record<string, Sql> = { message_id: sql`id`, weight: sql`weight` };

/** Any pull's worth of messages this light fits in a response, so it does no harm that a run overstates their weight. */
const HEAVIEST_IN_RUN = LIMITS.responseBytes / LIMITS.batch;

function toRun({ last, length, heaviest }: Range): Run | undefined {
  if (last.maxRetries !== null || heaviest > HEAVIEST_IN_RUN) return undefined;
  const { groupId, messageId: lastId, dueAt } = last;
  return { groupId, firstId: lastId - length + 1, lastId, dueAt, responseBytes: heaviest };
}

/** Selecting a range from `messages` costs the server far less than parsing its rows. */
function insertRows(tx: Transaction, home: RowHome, deliveries: Delivery[], pack: boolean): void {
  const head = trusted(`INSERT INTO ${home} (${COLUMNS[home].join(",")})`);
  const { ranges, scattered } = findRanges(deliveries, ALIKE[home]);
  const runs: Run[] = [];
  for (const range of ranges) {
    const run = pack && toRun(range);
    if (run) {
      runs.push(run);
      continue;
    }
    const values = toRow(home, range.last).map((value, index) => FROM_MESSAGE[COLUMNS[home][index] ?? ""] ?? value);
    tx.defer(sql`${head} SELECT ${values} FROM messages FORCE INDEX (PRIMARY) WHERE id ${idsOf(range)}`);
  }
  insertRuns(tx, runs);
  tx.deferInsert(
    head,
    scattered.map((delivery) => toRow(home, delivery)),
    home === "detours" ? UPDATE_DETOUR : undefined,
  );
}

/** Writes every table but `leases`. No delivery may appear twice. With `pack`, fresh deliveries may form runs. */
export function writeMoves(tx: Transaction, moves: readonly Move[], pack: boolean): void {
  const fromRuns: Delivery[] = [];
  const removed: Record<RowHome, Delivery[]> = { fresh: [], detours: [], succeeded: [], archive: [] };
  const added: Record<RowHome, Delivery[]> = { fresh: [], detours: [], succeeded: [], archive: [] };
  for (const { before, after } of moves) {
    const from = before && homeOf(before);
    const to = after && homeOf(after);
    const inPlace = from === "detours" && to === "detours";
    if (from === "fresh" && before?.run) fromRuns.push(before);
    else if (before && from && from !== "leases" && !inPlace) removed[from].push(before);
    if (after && to && to !== "leases") added[to].push(after);
  }
  removeFromRuns(tx, fromRuns);
  for (const home of ROW_HOMES) {
    if (removed[home].length > 0) deleteRows(tx, home, removed[home]);
    if (added[home].length > 0) insertRows(tx, home, added[home], pack && home === "fresh");
  }
}
