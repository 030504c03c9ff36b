import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";
import { sized } from "../support/size.ts";
import { deadLetters } from "../support/traffic.ts";

const COUNT = sized(100_000, 10_000);

test(`a redrive of ${COUNT} that is killed halfway resumes, and redrives none twice`, {
  timeout: 400_000,
}, async () => {
  const database = await testDatabase();
  let broker = await startBrokerProcess({ databaseUrl: database.url });
  const sql = await mysql.createConnection(database.url);
  onTestFinished(async () => {
    await broker.stop("SIGKILL");
    await sql.end();
    await database.drop();
  });
  const one = async (statement: string) => ((await sql.query(statement))[0] as any[])[0];
  let api = httpApi(broker.url);
  const { topic, ids } = await deadLetters(api, COUNT);

  // A lock on a delivery in the middle stops the operation there, inside a step's transaction.
  await sql.query("BEGIN");
  const { id: groupId } = await one("SELECT id FROM topic_groups");
  await sql.query(
    `SELECT 1 FROM detours WHERE group_id = ${groupId} AND message_id = ${ids[COUNT / 2 + 100]} FOR UPDATE`,
  );
  const { id, state } = await api.post("/operations", { action: "redrive", filter: { topic }, start: true });
  expect(state).toBe("preparing");
  await eventually(async () => (await api.get(`/operations/${id}`)).applied >= COUNT / 2, 150_000);
  await broker.stop("SIGKILL");
  await sql.query("ROLLBACK");
  expect(Number((await one("SELECT applied FROM operations")).applied)).toBeLessThan(COUNT);

  broker = await startBrokerProcess({ databaseUrl: database.url });
  api = httpApi(broker.url);
  await eventually(async () => (await api.get(`/operations/${id}`)).state === "done", 150_000);
  expect(await api.get(`/operations/${id}`)).toMatchObject({ total: COUNT, applied: COUNT, skipped: 0 });
  expect(await api.counts(topic, "g")).toMatchObject({ pending: COUNT, dead: 0 });
  const redriven = await one(
    "SELECT COUNT(*) AS events, COUNT(DISTINCT message_id) AS ids FROM history WHERE event = 'redriven'",
  );
  expect(redriven).toEqual({ events: COUNT, ids: COUNT });
});
