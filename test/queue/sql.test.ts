import { getTableColumns, getTableName, is } from "drizzle-orm";
import { MySqlTable } from "drizzle-orm/mysql-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DatabaseError } from "../../db/errors.ts";
import { idAtTime } from "../../db/queue/id-at-time.ts";
import { sql } from "../../db/sql.ts";
import { otherSession } from "../support/other-session.ts";
import { sharedBroker, texts } from "./support.ts";

const mq = sharedBroker();

test("any text reaches the database as text", async () => {
  const text = fc
    .array(fc.constantFrom("'", "\\", '"', "\0", "\x1a", "\n", "?", ";", "--", "/*", "%", ":a", "縗", "😀", " "))
    .map((parts) => parts.join(""));
  const samples = fc.sample(text, { seed: 1, numRuns: 500 });
  const rows = await mq.broker.db.transaction((tx) =>
    Promise.all(samples.map((sample) => tx.query<{ hex: string }>(sql`SELECT HEX(${sample}) AS hex`))),
  );
  expect(rows.map(([row]) => Buffer.from(row!.hex, "hex").toString())).toEqual(samples);
});

test("a deferred write that fails keeps the transaction from committing, and its error quotes no value", async () => {
  const insert = sql`INSERT INTO message_keys VALUES (${"secret"}, 1, 1)`;
  const error = await mq.broker.db
    .transaction(async (tx) => {
      tx.defer(insert);
      tx.defer(insert);
    })
    .catch((caught) => caught);
  expect(error).toBeInstanceOf(DatabaseError);
  expect(JSON.stringify([error, error.message, error.stack])).not.toContain("secret");
  expect(await mq.broker.db.query(sql`SELECT 1 FROM message_keys`)).toEqual([]);
});

test("an answer does not wait for a deferred write behind it, whose failure still stops the commit", async () => {
  const session = await otherSession(mq.databaseUrl);
  await session.query("INSERT INTO unrouted VALUES (0, 1)");
  const answers: unknown[] = [];
  const committed = mq.broker.db.transaction(async (tx) => {
    const written = tx.run(sql`INSERT INTO unrouted VALUES (0, 2)`);
    tx.defer(sql`INSERT INTO unrouted VALUES (0, 1)`);
    answers.push((await written).affectedRows);
    await session.query("COMMIT");
  });
  await expect(committed).rejects.toMatchObject({ code: "ER_DUP_ENTRY" });
  expect(answers).toEqual([1]);
  expect(await mq.broker.db.query(sql`SELECT message_id AS id FROM unrouted WHERE topic_id = 0`)).toEqual([{ id: 1 }]);
});

test("each key is indexed under its own message, also when a batch takes several statements", async () => {
  const keys = ["a", undefined, "b", "c", undefined, "d", "e"];
  const ids = await mq.publish("keyed", ...keys.map((key) => ({ key, data: "x".repeat(400_000) })));
  const indexed = await mq.broker.db.query(
    sql`SELECT message_key AS \`key\`, message_id AS id FROM message_keys ORDER BY message_id`,
  );
  expect(indexed).toEqual(keys.flatMap((key, index) => (key ? { key, id: Number(ids[index]) } : [])));
});

test("a time is found among the ids", async () => {
  const marks: [at: number, id: number][] = [];
  for (const count of [1, 700, 33, 2]) {
    mq.broker.clock.advance(1000);
    marks.push([mq.broker.clock.now(), Number((await mq.publish("timed", ...texts(count)))[0])]);
  }
  for (const [at, id] of marks) expect(await idAtTime(mq.broker.db, at)).toBe(id);
  expect(await idAtTime(mq.broker.db, mq.broker.clock.now() + 1000)).toBe(marks[3]![1] + 2);
});

test("the Drizzle schema describes the tables that the migrations make", async () => {
  const modules = import.meta.glob<Record<string, unknown>>("../../db/schema/*.ts", { eager: true });
  const tables = Object.values(modules).flatMap((module) =>
    Object.values(module).filter((value) => is(value, MySqlTable)),
  );
  expect(tables.length).toBeGreaterThan(8);
  for (const table of tables) {
    const actual =
      await mq.broker.db.query(sql`SELECT column_name AS name, is_nullable AS nullable FROM information_schema.columns
      WHERE table_schema = DATABASE() AND table_name = ${getTableName(table)}`);
    const declared = Object.values(getTableColumns(table)).map(({ name, notNull }) => ({
      name,
      nullable: notNull ? "NO" : "YES",
    }));
    expect(new Set(actual), getTableName(table)).toEqual(new Set(declared));
  }
});
