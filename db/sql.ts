/** SQL text in which every value is already escaped. Only `sql` and `trusted` make one. */
export class Sql {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type SqlValue = Sql | string | number | boolean | Buffer | null | undefined | readonly SqlValue[];

/**
 * In utf8mb4 and under the session's fixed `sql_mode`, only these two characters are special inside a literal. mysql2
 * also escapes every double quote, which takes eight times as long on a JSON body.
 */
function quoted(text: string): string {
  return `'${text.includes("'") || text.includes("\\") ? text.split("\\").join("\\\\").split("'").join("''") : text}'`;
}

function literal(value: SqlValue): string {
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new RangeError(`${value} cannot be written in SQL`);
    return String(value);
  }
  if (value == null) return "NULL";
  if (typeof value === "boolean") return value ? "1" : "0";
  if (typeof value === "string") return quoted(value);
  if (Buffer.isBuffer(value)) return `X'${value.toString("hex")}'`;
  if (value instanceof Sql) return value.text;
  let text = "";
  for (const item of value) text += (text && ",") + (Array.isArray(item) ? `(${literal(item)})` : literal(item));
  // `IN (NULL)` matches nothing, which is what an empty list means.
  return text || "NULL";
}

/**
 * Escapes every value. A list becomes `a,b`, and a list of lists `(a,b),(c,d)`.
 * Statements go as text because prepared ones with lists of every length fill the server's statement cache.
 */
export function sql(parts: TemplateStringsArray, ...values: SqlValue[]): Sql {
  let text = parts[0] ?? "";
  for (let index = 0; index < values.length; index++) text += literal(values[index]) + parts[index + 1];
  return new Sql(text);
}

/** For text from our own source, such as a table's name. Never for input. */
export function trusted(text: string): Sql {
  return new Sql(text);
}

export function joined(parts: readonly Sql[], separator: string): Sql {
  return new Sql(parts.map((part) => part.text).join(separator));
}

// MariaDB refuses a packet over 16 MiB, and a character takes up to 3 bytes.
const STATEMENT_CHARACTERS = 1 << 20;

/** `head VALUES … tail`, cut into as many statements as it takes to fit in packets. */
export function inserts(
  head: Sql,
  rows: readonly (readonly SqlValue[])[],
  tail: Sql = sql``,
): { statement: Sql; rows: number }[] {
  const batches: { statement: Sql; rows: number }[] = [];
  let values = "";
  let count = 0;
  const cut = (): void => {
    if (count > 0) batches.push({ statement: new Sql(`${head.text} VALUES ${values} ${tail.text}`), rows: count });
    values = "";
    count = 0;
  };
  for (const row of rows) {
    const tuple = literal(row);
    if (values.length + tuple.length > STATEMENT_CHARACTERS) cut();
    values += `${count++ > 0 ? "," : ""}(${tuple})`;
  }
  cut();
  return batches;
}

/** The tail of an upsert that replaces these columns. MariaDB has no row alias, so it uses VALUES(). */
export function replacing(...columns: string[]): Sql {
  return new Sql(`ON DUPLICATE KEY UPDATE ${columns.map((column) => `${column}=VALUES(${column})`).join(",")}`);
}

/**
 * A table `wanted`, to drive a STRAIGHT_JOIN on a primary key. With `IN (…)` instead, a locking statement on a nearly
 * empty table turns into a scan, and waits for rows that other transactions hold. It holds whole numbers, and keys as
 * hexadecimal digits, which the join reads with UNHEX.
 */
export function wanted(columns: readonly string[], rows: readonly (readonly (number | string)[])[]): Sql {
  const isKey = columns.map((_, index) => typeof rows[0]?.[index] === "string");
  const paths = columns.map(
    (column, index) => `${column} ${isKey[index] ? "VARCHAR(510)" : "BIGINT"} PATH '$[${index}]'`,
  );
  const values = isKey.includes(true)
    ? rows.map((row) => row.map((value) => (typeof value === "string" ? Buffer.from(value).toString("hex") : value)))
    : rows;
  // MySQL refuses FOR UPDATE on a bare JSON_TABLE, with error 3569.
  return new Sql(
    `(SELECT * FROM JSON_TABLE('${JSON.stringify(values)}', '$[*]' COLUMNS(${paths.join(",")})) given) wanted`,
  );
}

/** A shared lock, which the two servers spell differently once it has an option. Each skips the other's comment. */
export function forShare(option: "" | "NOWAIT" | "SKIP LOCKED"): Sql {
  return new Sql(`/*M! LOCK IN SHARE MODE ${option} */ /*!80000 FOR SHARE ${option} */`);
}
