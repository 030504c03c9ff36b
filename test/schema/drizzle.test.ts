import { readdirSync } from "node:fs";
import { is } from "drizzle-orm";
import { getTableConfig, MySqlTable } from "drizzle-orm/mysql-core";
import { expect, test } from "vitest";
import { columnOf, DELIVERY_TABLES, fieldsIn } from "../../db/queue/delivery-fields.ts";
import { COLUMNS } from "../../db/queue/delivery-rows.ts";
import { sql } from "../../db/sql.ts";
import { sharedBroker } from "../queue/support.ts";

const mq = sharedBroker({ manualUpkeep: true });

const files = readdirSync(new URL("../../db/schema", import.meta.url));
const exported = (
  await Promise.all(files.map((file) => import(`../../db/schema/${file.replace(".ts", "")}.ts`)))
).flatMap(Object.values);
const tables = exported.filter((value) => is(value, MySqlTable)).map(getTableConfig);

/** MariaDB gives whole numbers a display width, and both servers spell a boolean as a number. */
const plainType = (type: string) => type.replace("tinyint(1)", "boolean").replace(/int\(\d+\)/, "int");

const columnsOf = (table: string) =>
  mq.broker.db.query<{
    name: string;
    type: string;
    nullable: string;
    fallback: string | null;
  }>(sql`SELECT column_name AS name,
    CAST(column_type AS CHAR) AS type, is_nullable AS nullable, CAST(column_default AS CHAR) AS fallback
    FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ${table}`);

async function migrated(table: string) {
  const indexes = await mq.broker.db.query<{
    name: string;
    repeats: number;
    columns: string;
  }>(sql`SELECT index_name AS name,
    MAX(non_unique) AS repeats, GROUP_CONCAT(column_name ORDER BY seq_in_index) AS \`columns\`
    FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = ${table} GROUP BY index_name`);
  return [
    ...(await columnsOf(table)).map(
      ({ name, type, nullable }) => `${name} ${plainType(type)}${nullable === "NO" ? " not null" : ""}`,
    ),
    ...indexes.map(({ name, repeats, columns }) => `${Number(repeats) ? "index" : "unique"} ${name} (${columns})`),
  ].sort();
}

function declared({ columns, indexes, primaryKeys }: (typeof tables)[number]) {
  const names = (some: readonly unknown[]) => some.map((column: any) => column.name).join(",");
  return [
    ...columns.map((column) => `${column.name} ${column.getSQLType()}${column.notNull ? " not null" : ""}`),
    `unique PRIMARY (${names(primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary))})`,
    ...indexes.map(({ config }) => `${config.unique ? "unique" : "index"} ${config.name} (${names(config.columns)})`),
  ].sort();
}

test("Drizzle's tables have the columns, types and indexes that the migrations make", async () => {
  expect(tables.length).toBeGreaterThan(15);
  const byName = async (describe: (table: (typeof tables)[number]) => unknown) =>
    Object.fromEntries(await Promise.all(tables.map(async (table) => [table.name, await describe(table)])));
  expect(await byName(declared)).toEqual(await byName(({ name }) => migrated(name)));
});

test.each(DELIVERY_TABLES)(
  "%s has a column for each of its fields, no other, and the defaults that inserts rely on",
  async (table) => {
    const actual = await columnsOf(table);
    expect(COLUMNS[table].map(({ name }) => name)).toEqual(expect.arrayContaining(fieldsIn(table).map(columnOf)));
    expect(actual.map(({ name }) => name).sort()).toEqual(COLUMNS[table].map(({ name }) => name).sort());
    for (const { name, fallback } of COLUMNS[table].filter((column) => column.fallback != null))
      expect(actual.find((column) => column.name === name)!.fallback?.replace(/^''$|^0x$/, ""), name).toBe(
        String(fallback === "" ? "" : Number(fallback)),
      );
  },
);
