import type { Cursor } from "../schema/erasure.ts";
import type { Queryable, Transaction } from "../session.ts";
import { joined, type Sql, type SqlValue, sql, trusted } from "../sql.ts";

/** A search of a table that has no index for it. Its expressions call the table `t`. */
export interface Scan<Row> {
  table: string;
  primaryKey: string[];
  /** How many rows one page reads. */
  pageRows: number;
  /** A condition on the start of the primary key, which spares reading the other rows. */
  within?: Sql;
  where: Sql;
  /** By the name that each has in a row. */
  columns: Record<keyof Row, Sql>;
}

export interface Page<Row> {
  rows: (Row & { primaryKey: Cursor })[];
  /** Null after the last page. */
  next: Cursor | null;
}

type AnyScan = Pick<Scan<unknown>, "table" | "primaryKey">;

const MOST_FOUND = 200;

const exact = (value: number | string | undefined): SqlValue =>
  typeof value === "string" ? Buffer.from(value) : value;

/** Written out, since MariaDB uses no index to compare rows as in `(a, b) > (1, 2)`. */
function compared([column = "", ...rest]: string[], sign: ">" | "<=", [value, ...others]: Cursor): Sql {
  const name = trusted(`t.${column}`);
  if (rest.length === 0) return sql`${name} ${trusted(sign)} ${exact(value)}`;
  const beyond = sql`${name} ${trusted(sign.charAt(0))} ${exact(value)}`;
  return sql`(${beyond} OR (${name} = ${exact(value)} AND ${compared(rest, sign, others)}))`;
}

function isRow({ primaryKey }: AnyScan, key: Cursor): Sql {
  return joined(
    primaryKey.map((column, index) => sql`${trusted(column)} = ${exact(key[index])}`),
    " AND ",
  );
}

function columnsOf<Row>({ columns }: Scan<Row>): Sql[] {
  return Object.entries<Sql>(columns).map(([name, column]) => sql`${column} AS ${trusted(`\`${name}\``)}`);
}

/** The rows that meet the scan's condition, among the next ones after the cursor. */
export async function readPage<Row>(db: Queryable, scan: Scan<Row>, after: Cursor): Promise<Page<Row>> {
  const { table, primaryKey, pageRows, within = sql`TRUE`, where } = scan;
  const key = primaryKey.map((column) => trusted(`t.${column}`));
  const keyOf = (row: object): Cursor => primaryKey.map((column) => (row as Record<string, number>)[column] as number);
  const rest = sql`${trusted(table)} t FORCE INDEX (PRIMARY) WHERE ${within}
    AND ${after.length > 0 ? compared(primaryKey, ">", after) : sql`TRUE`}`;
  const [end] = await db.query<object>(sql`SELECT ${key} FROM ${rest} ORDER BY ${key} LIMIT 1 OFFSET ${pageRows - 1}`);
  const found = await db.query<Row & object>(sql`SELECT ${[...key, ...columnsOf(scan)]} FROM ${rest}
    AND ${end ? compared(primaryKey, "<=", keyOf(end)) : sql`TRUE`} AND (${where}) ORDER BY ${key} LIMIT ${MOST_FOUND}`);
  const last = found[MOST_FOUND - 1] ?? end;
  return { rows: found.map((row) => ({ ...row, primaryKey: keyOf(row) })), next: last ? keyOf(last) : null };
}

/** The same, with the rows that are wanted locked, and read again. */
export async function lockPage<Row>(
  tx: Transaction,
  scan: Scan<Row>,
  after: Cursor,
  isWanted: (row: Row) => boolean = () => true,
): Promise<Page<Row>> {
  const { rows, next } = await readPage(tx, scan, after);
  const locked = rows.filter(isWanted).map(async ({ primaryKey }) => {
    const [row] = await tx.query<Row>(
      sql`SELECT ${columnsOf(scan)} FROM ${trusted(scan.table)} t WHERE ${isRow(scan, primaryKey)} FOR UPDATE`,
    );
    return row ? [{ ...row, primaryKey }] : [];
  });
  return { rows: (await Promise.all(locked)).flat(), next };
}

/** `change` is by the table's own names for its columns. */
export function updateRow(tx: Transaction, scan: AnyScan, key: Cursor, change: Record<string, string | null>): void {
  const assignments = Object.entries(change).map(([column, value]) => sql`${trusted(column)} = ${value}`);
  tx.defer(sql`UPDATE ${trusted(scan.table)} SET ${assignments} WHERE ${isRow(scan, key)}`);
}

export function deleteRow(tx: Transaction, scan: AnyScan, key: Cursor): void {
  tx.defer(sql`DELETE FROM ${trusted(scan.table)} WHERE ${isRow(scan, key)}`);
}
