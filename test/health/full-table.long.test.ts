import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { administer } from "../../chaos/replication.ts";
import { startDatabaseProcess } from "../../server/database/process.ts";
import { runProgram } from "../../server/programs.ts";
import { eventually, httpApi, topicPath } from "../support/broker.ts";
import { startBrokerProcess } from "../support/process.ts";
import { startScratchDatabase } from "../support/scratch-database.ts";

/** It needs `prlimit`, from the package util-linux. */
async function withFileSizeLimit() {
  const redo = (flavour: string) => `--innodb-${flavour === "MySQL" ? "redo-log-capacity" : "log-file-size"}=16M`;
  const server = await startScratchDatabase(({ flavour }) => [redo(flavour)]);
  const { folder, program, port } = server;
  // Started again with SIGXFSZ ignored, so that a write past the limit fails instead of killing the server.
  const file = path.join(folder, "server.sh");
  writeFileSync(file, `#!/bin/sh\ntrap '' XFSZ\nexec '${program.file}' "$@"\n`, { mode: 0o700 });
  const options = [
    redo(program.flavour),
    "--innodb-autoextend-increment=1",
    "--bind-address=127.0.0.1",
    `--port=${port}`,
  ];
  const socket = path.join(folder, "db.sock");
  const { pid, stop } = await startDatabaseProcess({ program: { ...program, file }, folder, socket, options });
  onTestFinished(() => stop("SIGKILL").then(server.remove));
  const limit = (bytes: number | string) => runProgram("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
  await limit(40 * 1024 * 1024);
  return { url: server.url, makeRoom: () => limit("unlimited") };
}

async function withOneBoundedFile() {
  const server = await startScratchDatabase([
    "--innodb-data-file-path=ibdata1:12M:autoextend:max:60M",
    "--innodb-autoextend-increment=4",
    "--innodb-file-per-table=OFF",
  ]);
  onTestFinished(server.remove);
  const rows = "INSERT INTO ballast.t VALUES (REPEAT('x', 4000000));".repeat(5);
  await administer(server, `CREATE DATABASE ballast; CREATE TABLE ballast.t (b MEDIUMBLOB); ${rows}`);
  return { url: server.url, makeRoom: () => administer(server, "DROP DATABASE ballast") };
}

test.each([
  ["a table's file is at the system's size limit", withFileSizeLimit],
  ["the one file of all tables is at its maximum", withOneBoundedFile],
])("while %s, every node says why and is not ready, and it recovers unasked", async (_, startServer) => {
  const { url, makeRoom } = await startServer();
  const start = async () => {
    const node = await startBrokerProcess({ databaseUrl: `${url}/glassmq` });
    onTestFinished(async () => void (await node.stop("SIGKILL")));
    return { ...node, ...httpApi(node.url), ready: () => fetch(`${node.url}/readyz`) };
  };
  const busy = await start();
  await busy.putGroup("orders", "g");
  const messages = Array(100).fill({ data: "private".repeat(500) });
  const publish = () => busy.request("POST", `${topicPath("orders")}/messages`, { messages });

  let confirmed = 0;
  let refusal = await publish();
  for (; refusal.status < 300; refusal = await publish()) confirmed += messages.length;
  expect(confirmed).toBeGreaterThan(0);
  expect(refusal).toMatchObject({ status: 503, body: { detail: expect.stringContaining("messages is full") } });

  const idle = await start();
  for (const node of [busy, idle]) {
    const answer = await eventually(async () => ((await node.ready()).status === 503 ? node.ready() : null));
    expect(await answer.json()).toMatchObject({ reason: "storage_full" });
    expect((await node.get("/health")).warnings).toContainEqual(expect.objectContaining({ kind: "storage_full" }));
    expect(node.stderr()).toContain("the table messages is full");
    expect(node.stderr()).not.toContain("private");
  }

  await makeRoom();
  for (const node of [busy, idle]) await eventually(async () => (await node.ready()).status === 200);
  expect((await publish()).status).toBeLessThan(300);
  await eventually(async () => expect((await busy.counts("orders", "g")).pending).toBe(confirmed + messages.length));
});
