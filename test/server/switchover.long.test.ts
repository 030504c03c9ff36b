import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startProxy } from "../../chaos/proxy.ts";
import { administer, CREATE_ACCOUNT } from "../../chaos/replication.ts";
import { type Connections, openConnections } from "../../db/connections.ts";
import { checkDatabase } from "../../server/checks/check-database.ts";
import { startDatabaseProcess } from "../../server/database/process.ts";
import { eventually, httpApi } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";
import { type ScratchDatabase, startScratchDatabase } from "../support/scratch-database.ts";

let former: ScratchDatabase;
let next: ScratchDatabase;

beforeAll(async () => {
  [former, next] = await Promise.all([startScratchDatabase(), startScratchDatabase()]);
  for (const server of [former, next]) {
    await administer(server, `CREATE DATABASE glassmq; CREATE TABLE glassmq.t (id INT); ${CREATE_ACCOUNT}`);
  }
});
afterAll(() => Promise.all([former.remove(), next.remove()]));

async function behindOneAddress() {
  const address = await startProxy(former.port);
  const connections = openConnections({ databaseUrl: `mysql://glassmq:chaos@127.0.0.1:${address.port}`, poolSize: 4 });
  onTestFinished(async () => {
    await connections.close();
    await address.close();
    for (const server of [former, next]) await administer(server, "SET GLOBAL read_only = OFF");
  });
  expect(await write(connections)).toBe(former.port);
  return { address, connections };
}

/** Gives the port of the server that took the write. */
async function write(connections: Connections) {
  const connection = await connections.acquire();
  const [results]: any = await connection
    .send({ sql: "INSERT INTO t VALUES (1); SELECT @@port AS port" })
    .finally(connection.release);
  return results[1][0].port;
}

test("after the old primary became read-only, a node follows the address to the new one", async () => {
  const { address, connections } = await behindOneAddress();
  let changes = 0;
  connections.onServerChange(() => changes++);
  const held = await connections.acquire();
  await administer(former, "SET GLOBAL read_only = ON");
  await expect(held.send({ sql: "INSERT INTO t VALUES (1)" })).rejects.toMatchObject({ status: 503 });
  await expect(held.send({ sql: "SELECT 1" })).rejects.toMatchObject({ status: 503 });
  await eventually(() => connections.outage === "read-only");
  address.moveTo(next.port);
  expect(await eventually(() => write(connections))).toBe(next.port);
  expect(changes).toBe(1);
});

test("if the old primary stays writable, a node follows the address too, and never writes to both at once", async () => {
  const { address, connections } = await behindOneAddress();
  const held = await connections.acquire();
  address.moveTo(next.port);
  await eventually(async () => (await write(connections)) === next.port);
  await expect(held.send({ sql: "INSERT INTO t VALUES (1)" })).rejects.toMatchObject({ status: 503 });
});

test("hostile defaults of the server change nothing", async () => {
  const timeLimit = former.program.flavour === "MySQL" ? "max_execution_time = 1" : "max_statement_time = 0.001";
  const defaults = [
    "sql_safe_updates = 1",
    "completion_type = 'RELEASE'",
    "sql_select_limit = 1",
    "max_join_size = 1",
    "autocommit = 0",
    "auto_increment_increment = 7",
    "sql_auto_is_null = 1",
    "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'",
    "init_connect = 'SET NAMES latin1; SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY'",
    timeLimit,
  ];
  await administer(former, `SET ${defaults.map((setting) => `GLOBAL ${setting}`).join()}`);
  const node = await startBrokerProcess({ databaseUrl: `mysql://glassmq:chaos@127.0.0.1:${former.port}` });
  onTestFinished(async () => void (await node.stop()));
  const api = httpApi(node.url);
  await api.putGroup("订单", "g");
  const data = ["it's", "back\\slash", "订单🙂"];
  const ids = await api.publish("订单", ...data.map((text) => ({ data: text })));
  const deliveries = await api.pull("订单", "g");
  expect(deliveries).toMatchObject(data.map((text, index) => ({ id: ids[index], data: text })));
  await api.ack(deliveries);
  await eventually(async () => expect((await api.counts("订单", "g")).succeeded).toBe(3));
  expect((await api.get("/health")).warnings).toEqual([]);
  expect(node.stderr()).toBe("");
});

test("a server with innodb_read_only, as Aurora's readers have, takes no writes", async () => {
  const socket = path.join(next.folder, "db.sock");
  const options = ["--innodb-read-only=ON", "--bind-address=127.0.0.1", `--port=${next.port}`];
  const reader = await startDatabaseProcess({ program: next.program, folder: next.folder, socket, options });
  onTestFinished(() => reader.stop("SIGKILL"));
  const connections = openConnections({ databaseUrl: next.url, poolSize: 1 });
  onTestFinished(() => connections.close());
  await expect(connections.acquire()).rejects.toThrow("(read-only)");
  expect(await checkDatabase(next.url, { requireDurability: true, poolSize: 1 }, false)).toContainEqual({
    level: "failure",
    text: expect.stringMatching(/^innodb_read_only is ON/),
  });
});
