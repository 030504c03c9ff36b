import { existsSync } from "node:fs";
import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { cacheFolder, libraryPath, unpackPackages } from "../../server/debian-packages.ts";
import { runProgram } from "../../server/programs.ts";
import { only } from "../queue/support.ts";
import { eventually, httpApi, TOKEN, testDatabase } from "../support/broker.ts";
import { runCli, spawnCli, startBrokerProcess } from "../support/process.ts";
import { drain, publishMany } from "../support/traffic.ts";
import { spellingsOf } from "./support.ts";

async function dump(databaseUrl: string, ...options: string[]) {
  const tools = cacheFolder("mariadb-client");
  if (!existsSync(tools)) await unpackPackages(["mariadb-client", "mariadb-client-core"], tools);
  const { hostname, port, username, password, pathname } = new URL(databaseUrl);
  const env = { LD_LIBRARY_PATH: await libraryPath(tools), MYSQL_PWD: decodeURIComponent(password) };
  const args = ["--no-defaults", "-h", hostname, "-P", port, "-u", username, "--single-transaction", ...options];
  return (await runProgram(`${tools}/usr/bin/mariadb-dump`, [...args, pathname.slice(1)], { env, maxBuffer: 1 << 28 }))
    .stdout;
}

test("glassmq erase previews, survives a kill of the broker, and leaves nothing in a dump", {
  timeout: 180_000,
}, async () => {
  const database = await testDatabase();
  let broker = await startBrokerProcess({ databaseUrl: database.url });
  const connection = await mysql.createConnection(database.url);
  onTestFinished(async () => {
    await Promise.all([broker.stop(), connection.end()]);
    await database.drop();
  });
  const api = httpApi(broker.url);
  const who = "ann.lee@example.com";
  await api.putGroup("orders", "stock", { deadLetter: { topic: "orders.dead" } });
  await api.putGroup("orders", "mail");
  const ids = await publishMany(api, "orders", 3000, (index) =>
    index % 2 ? { data: { email: who }, key: who, dedupKey: `${who}:${index}` } : { data: { email: "other" } },
  );
  await drain(api, "orders", "stock", "dead", { error: `No account for ${who}` });
  const inDumps = () =>
    Promise.all(
      [[], ["--hex-blob"]].map(async (options) => {
        const text = await dump(database.url, ...options);
        return spellingsOf(who).some((spelling) => text.includes(spelling));
      }),
    );
  const env = { GLASSMQ_URL: broker.url, GLASSMQ_TOKEN: TOKEN };
  const args = ["erase", "--field", "data.email", "--equals", who, "--topic", "orders"];

  expect((await runCli(args, { env })).stdout).toMatch(
    /^3,000 messages to erase.*orders +1,500 +0 +3,000 +1,500.*Add --yes/s,
  );
  expect(await inDumps()).toEqual([true, true]);

  // The erasure takes the newest first, so a lock on the oldest holds it up halfway.
  await connection.query("BEGIN");
  await connection.query("SELECT 1 FROM messages WHERE id = ? FOR UPDATE", [ids[1]]);
  const command = spawnCli([...args, "--yes"], { env });
  const { id } = await eventually(async () =>
    (await api.get("/erasures")).erasures.find((one: any) => one.messages > 0),
  );
  await broker.stop("SIGKILL");
  expect([await command.exited, command.stderr()]).toEqual([
    1,
    expect.stringContaining(`glassmq erase --status ${id}`),
  ]);
  await connection.query("ROLLBACK");
  broker = await startBrokerProcess({ databaseUrl: database.url, port: broker.port });

  const { code, stdout } = await runCli(["erase", "--status", id], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("removed 3,000 messages")]);
  expect(await inDumps()).toEqual([false, false]);
  expect(await api.counts("orders", "mail")).toEqual(only({ pending: 1500 }));
  expect(broker.stdout() + broker.stderr()).not.toContain(who);
});
