import { cpSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { administer, CREATE_ACCOUNT } from "../../chaos/replication.ts";
import { cacheFolder, libraryPath, unpackPackages } from "../../server/debian-packages.ts";
import { runProgram } from "../../server/programs.ts";
import { httpApi } from "../support/broker.ts";
import { type BrokerProcessOptions, ROOT, runCli, startBrokerProcess } from "../support/process.ts";
import { startScratchDatabase } from "../support/scratch-database.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

const folder = suiteFolder();

/** Starts a node, publishes 50 messages, and stops it. */
async function publishOn(options: BrokerProcessOptions, meanwhile = async () => {}) {
  const node = await startBrokerProcess(options);
  try {
    const api = httpApi(node.url);
    await api.putGroup("orders", "g");
    await meanwhile();
    return await api.publish("orders", ...Array(50).fill({ data: "x" }));
  } finally {
    await node.stop();
  }
}

function expectAllNew(...batches: string[][]) {
  const ids = batches.flat();
  expect(ids.map(Number)).toEqual([...new Set(ids.map(Number))].sort((a, b) => a - b));
  expect(ids.filter((id) => id.length > 15)).toEqual([]);
}

test("the private database is backed up while it runs, and restored into a new folder or over itself", {
  timeout: 300_000,
}, async () => {
  const [first, second, copy, file] = ["first", "second", "copy", "backup.gz"].map((name) =>
    path.join(folder, name),
  ) as [string, string, string, string];
  const succeeds = async (...args: string[]) => expect(await runCli(args)).toMatchObject({ code: 0, stderr: "" });
  const on = (dataDir: string) => ({ args: ["--data-dir", dataDir] });
  const kept = await publishOn(on(first));
  cpSync(first, copy, { recursive: true });
  const lost = await publishOn(on(first), () => succeeds("backup", file, "--data-dir", first));
  await succeeds("restore", file, "--data-dir", second);
  const inNewFolder = await publishOn(on(second));
  await succeeds("restore", file, "--data-dir", first, "--replace");
  expectAllNew(kept, lost, inNewFolder, await publishOn(on(first)), await publishOn(on(copy)));
});

test("no id comes again after a plain dump is loaded, and the view reads the new database", {
  timeout: 300_000,
}, async (context) => {
  const server = await startScratchDatabase();
  onTestFinished(server.remove);
  if (server.program.flavour !== "MariaDB") context.skip();
  const tools = cacheFolder("mariadb-client");
  if (!existsSync(tools)) await unpackPackages(["mariadb-client", "mariadb-client-core"], tools);
  const env = {
    ...process.env,
    PATH: `${tools}/usr/bin:${process.env.PATH}`,
    LD_LIBRARY_PATH: await libraryPath(tools),
    MYSQL_TCP_PORT: String(server.port),
  };
  const shell = (command: string) => runProgram("sh", ["-ec", command], { cwd: folder, env });
  const on = (database: string) => ({ databaseUrl: `${server.url}/${database}` });
  const inView = async (database: string) => (await administer(server, `SELECT id FROM ${database}.deliveries`)).length;

  const manual = readFileSync(path.join(ROOT, "docs/backup.md"), "utf8");
  const [dump, load] = ["mariadb-dump ", "mariadb "].map(
    (start) => manual.split("\n").find((line) => line.startsWith(start))!,
  );
  const asRoot = (command = "") => command.replace("-h db1 -u glassmq -p", "-h 127.0.0.1 -u root");
  const kept = await publishOn(on("glassmq"));
  await shell(`${asRoot(dump)}; mariadb-dump -h 127.0.0.1 -u root --single-transaction glassmq > plain.sql`);
  const lost = await publishOn(on("glassmq"));

  await administer(server, "CREATE DATABASE renamed");
  await shell("mariadb -h 127.0.0.1 -u root renamed < plain.sql");
  const underAnotherName = await publishOn(on("renamed"));
  await administer(server, `DROP DATABASE glassmq; CREATE DATABASE glassmq; ${CREATE_ACCOUNT}`);
  expect(await inView("renamed")).toBe(100);

  await shell(load!.replace("-h db1 -u glassmq -p", "-h 127.0.0.1 -u glassmq -pchaos"));
  const byTheManual = await publishOn({ databaseUrl: `mysql://glassmq:chaos@127.0.0.1:${server.port}/glassmq` });
  expect(await inView("glassmq")).toBe(100);
  expectAllNew(kept, lost, underAnotherName, byTheManual);
});
