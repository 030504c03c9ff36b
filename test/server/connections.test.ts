import { afterAll, beforeAll, describe, expect, type TestContext, test } from "vitest";
import { startProxy } from "../../chaos/proxy.ts";
import { administer } from "../../chaos/replication.ts";
import { type Connections, openConnections } from "../../db/connections.ts";
import { checkDatabase } from "../../server/checks/check-database.ts";
import { eventually } from "../support/broker.ts";
import { writeCertificate } from "../support/certificate.ts";
import { type ScratchDatabase, startScratchDatabase } from "../support/scratch-database.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

const folder = suiteFolder();
const UNAVAILABLE = { code: "database_unavailable" };
let server: ScratchDatabase;

const [ours, stranger] = [writeCertificate(folder, "ours"), writeCertificate(folder, "stranger")];

beforeAll(async () => {
  server = await startScratchDatabase([`--ssl-cert=${ours.cert}`, `--ssl-key=${ours.key}`]);
  await administer(server, "CREATE DATABASE glassmq; CREATE TABLE glassmq.t (id INT PRIMARY KEY)");
});

afterAll(() => server.remove());

function open(context: TestContext, databaseUrl = server.url, poolSize = 4) {
  const connections = openConnections({ databaseUrl, poolSize });
  context.onTestFinished(() => connections.close());
  return connections;
}

async function proxy(context: TestContext) {
  const started = await startProxy(server.port);
  context.onTestFinished(() => started.close());
  return { ...started, host: `127.0.0.1:${started.port}` };
}

async function ask(connections: Connections, sql = "SELECT 1") {
  const connection = await connections.acquire();
  const [rows] = await connection.send({ sql }).finally(() => connection.release());
  return rows as any[];
}

describe.concurrent("a connection", () => {
  test("that alone is half-open fails, and the server frees its locks", async (context) => {
    const network = await proxy(context);
    const connections = open(context, `mysql://${network.host}`);
    const holder = await connections.acquire();
    await holder.send({ sql: "BEGIN; INSERT INTO t VALUES (1)" });
    network.halfOpen(1);
    await expect(holder.send({ sql: "COMMIT" })).rejects.toMatchObject(UNAVAILABLE);
    expect(connections.outage).toBeUndefined();
    await eventually(() => ask(connections, "INSERT INTO t VALUES (1)"));
  });

  test("is kept through a slow statement, and through a long pause in a transaction", async (context) => {
    const connections = open(context);
    const pausing = await connections.acquire();
    await pausing.send({ sql: "BEGIN; INSERT INTO t VALUES (2)" });
    expect(await ask(connections, "SELECT SLEEP(5.5) AS slept")).toEqual([{ slept: 0 }]);
    await pausing.send({ sql: "COMMIT" });
    expect(await ask(connections, "SELECT id FROM t WHERE id = 2")).toEqual([{ id: 2 }]);
  });

  test("is not made while two hosts take writes, and caches are dropped once only one does", async (context) => {
    const [first, second] = [await proxy(context), await proxy(context)];
    const connections = open(context, `mysql://${first.host},${second.host}`);
    let changes = 0;
    connections.onServerChange(() => changes++);
    await expect(ask(connections)).rejects.toThrow("several hosts take writes");
    first.swallowNew(true);
    first.cut();
    await eventually(() => ask(connections));
    expect(changes).toBe(1);
  });

  test("is lent to one borrower at a time, in order of arrival", async (context) => {
    const connections = open(context, server.url, 1);
    const answers = await Promise.all(
      [1, 2, 3].map(() => ask(connections, "SELECT @turn := COALESCE(@turn, 0) + 1 AS turn")),
    );
    expect(answers.map(([row]) => Number(row.turn))).toEqual([1, 2, 3]);
  });

  test("is encrypted when the URL asks for it, and only then", async (context) => {
    const cipher = async (query: string) =>
      (await ask(open(context, `${server.url}/glassmq${query}`), "SHOW STATUS LIKE 'Ssl_cipher'"))[0].Value;
    expect(await cipher("")).toBe("");
    expect(await cipher("?ssl-mode=REQUIRED")).not.toBe("");
    expect(await cipher(`?ssl-ca=${ours.cert}`)).not.toBe("");
  });

  test("is refused if the certificate has another authority or another name", async (context) => {
    for (const url of [
      `${server.url}/glassmq?ssl-ca=${stranger.cert}`,
      `${server.url}/glassmq?ssl-mode=VERIFY_IDENTITY`,
      `mysql://localhost:${server.port}/glassmq?ssl-ca=${ours.cert}`,
    ]) {
      await expect(ask(open(context, url)), url).rejects.toMatchObject(UNAVAILABLE);
      expect(await checkDatabase(url, { requireDurability: true, poolSize: 1 }, false)).toEqual([
        { level: "failure", text: expect.stringMatching(/^TLS to .* failed .*ssl-ca/) },
      ]);
    }
  });
});

test("while the server holds every write back, new requests are refused instead of piling up", async (context) => {
  const [backup, node] = [open(context), open(context)];
  const lock = await backup.acquire();
  await lock.send({ sql: "FLUSH TABLES WITH READ LOCK" });
  const held = ask(node, "INSERT INTO t VALUES (3)");
  // Until it has connected, its outage is "connecting".
  await eventually(() => node.outage?.includes("lock"));
  await expect(ask(node)).rejects.toMatchObject(UNAVAILABLE);
  await lock.send({ sql: "UNLOCK TABLES" });
  await held;
  expect(await eventually(() => ask(node, "SELECT id FROM t WHERE id = 3"))).toEqual([{ id: 3 }]);
});
