import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/mysql2";
import { expect, onTestFinished, test } from "vitest";
import { enqueue, enqueueCancel, enqueueReschedule, InMemoryQueue, idempotent } from "../../client/index.ts";

const HOUR = 3_600_000;
const group = "service";

function queue() {
  const mq = new InMemoryQueue();
  onTestFinished(() => mq.close(0));
  return mq;
}

test("drain waits for chains of handlers", async () => {
  const mq = queue();
  await mq.subscribe({ topic: "orders", group }, ({ data }) => mq.publish("parcels", { data }));
  await mq.subscribe({ topic: "parcels", group }, ({ data }) => mq.publish("letters", { data }));
  void mq.publish("orders", { data: { orderNo: 1 } });
  expect(mq.published("orders")).toHaveLength(1);
  await mq.drain();
  expect(mq.published("letters")).toMatchObject([{ data: { orderNo: 1 } }]);
});

test("advance runs everything that falls due on the way, in order, and nothing that is due later", async () => {
  const mq = queue();
  const seen: unknown[] = [];
  await mq.subscribe({ topic: "orders", group, create: { retryDelayMs: HOUR / 6 } }, ({ data, attempt }) => {
    seen.push(`${data} ${attempt}`);
    if (data === "failing") throw new Error("not yet");
  });
  await mq.publish("orders", { data: "failing" });
  await mq.publish("orders", { data: "delayed", delayMs: HOUR / 3, ttlMs: 60_000 });
  await mq.advance(HOUR);
  expect(seen).toEqual(["failing 1", "failing 2", "delayed 1", "failing 3"]);
  expect(mq.deadLetters("orders", group)).toEqual([]);
  await mq.advance(HOUR / 6);
  expect(mq.deadLetters("orders", group)).toMatchObject([{ error: expect.stringContaining("not yet") }]);
});

test("on its database, a rollback publishes nothing, and racing repeats take effect once", async () => {
  const mq = queue();
  const database = mq.database();
  const deduct = idempotent({ database, key: ({ key }) => key }, ({ data }, tx) => tx.query("UPDATE stock ?", [data]));
  const { counts } = await mq.subscribe({ topic: "orders", group }, deduct);
  for (const [data, ending] of ["ROLLBACK", "COMMIT", "COMMIT"].entries()) {
    const tx = await database.getConnection();
    await tx.beginTransaction();
    await enqueue(tx, { topic: "orders", key: "SO-1", data });
    await tx.query(ending);
  }
  await mq.drain();
  expect(counts).toMatchObject({ succeeded: 1, duplicates: 1 });
  expect(database.committed).toEqual([{ sql: "UPDATE stock ?", values: [1] }]);
});

test("its database takes cancel and reschedule too", async () => {
  const mq = queue();
  const seen: unknown[] = [];
  await mq.subscribe({ topic: "timers", group }, ({ key }) => seen.push(key));
  const tx = await mq.database().getConnection();
  await tx.beginTransaction();
  for (const key of ["cancelled", "moved"]) await enqueue(tx, { topic: "timers", key, data: 1, delayMs: 9 * HOUR });
  await enqueueCancel(tx, { topic: "timers", key: "cancelled" });
  for (const key of ["cancelled", "moved"]) await enqueueReschedule(tx, { topic: "timers", key, delayMs: HOUR });
  await tx.commit();
  await mq.advance(HOUR);
  expect(seen).toEqual(["moved"]);
});

test("under Drizzle, a failed idempotent handler leaves no record, statement or message behind", async () => {
  const mq = queue();
  const database = mq.database(({ sql }) => (sql.startsWith("SELECT") ? [{ price: 900 }] : undefined));
  const handler = idempotent({ database: drizzle({ client: database as any }) }, async ({ attempt }, tx) => {
    const [[row]] = (await tx.execute(sql`SELECT price FROM products`)) as any;
    await enqueue(tx, { topic: "invoices", data: { attempt, ...row } });
    if (attempt === 1) throw new Error("after the write");
  });
  await mq.subscribe({ topic: "orders", group }, handler);
  await mq.publish("orders", { data: 1 });
  await mq.advance(HOUR);
  expect(mq.published("invoices")).toMatchObject([{ data: { attempt: 2, price: 900 } }]);
  expect(database.committed).toHaveLength(1);
});

test("a nested Drizzle transaction that rolls back leaves no statement or message behind", async () => {
  const mq = queue();
  const database = mq.database();
  const write = async (tx: any, data: string) => {
    await enqueue(tx, { topic: "orders", data });
    await tx.execute(sql.raw(`UPDATE ${data}`));
  };
  await drizzle({ client: database as any }).transaction(async (tx) => {
    await write(tx, "before");
    await tx.transaction((inner) => write(inner, "kept"));
    const undone = tx.transaction(async (inner) => {
      await write(inner, "undone");
      await inner.transaction((innermost) => write(innermost, "deeper"));
      inner.rollback();
    });
    await expect(undone).rejects.toThrow("Rollback");
    await write(tx, "after");
  });
  expect(mq.published("orders").map(({ data }) => data)).toEqual(["before", "kept", "after"]);
  expect(database.committed.map(({ sql }) => sql)).toEqual(["UPDATE before", "UPDATE kept", "UPDATE after"]);
});

test("a savepoint can be rolled back to until it is released", async () => {
  const mq = queue();
  const tx = await mq.database().getConnection();
  await tx.beginTransaction();
  await tx.query("SAVEPOINT `Mark`");
  for (const statement of ["ROLLBACK TO mark", "ROLLBACK WORK TO SAVEPOINT MARK;", "RELEASE SAVEPOINT mark"]) {
    await enqueue(tx, { topic: "orders", data: statement });
    await tx.query(statement);
  }
  await expect(tx.query("ROLLBACK TO mark")).rejects.toThrow("does not exist");
  await tx.commit();
  expect(mq.published("orders")).toMatchObject([{ data: "RELEASE SAVEPOINT mark" }]);
});
