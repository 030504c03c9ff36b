import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import mysql from "mysql2/promise";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Traffic } from "../../chaos/traffic.ts";
import { isLocked, openDataFolder } from "../../server/database/data-folder.ts";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { type BrokerProcess, type BrokerProcessOptions, runCli, startBrokerProcess } from "../support/process.ts";
import { suiteFolder } from "../support/scratch-folder.ts";

describe("a broker with a private database, in a folder whose path is long and not ASCII", () => {
  const parent = suiteFolder();
  const dataDir = path.join(parent, "订单 it's $here", "long-".repeat(20));
  const options = { args: ["--data-dir", dataDir], env: { GLASSMQ_TOKEN: "", GLASSMQ_ADMIN_PASSWORD: "" } };
  const databasePid = () => Number(readFileSync(path.join(dataDir, "db.pid"), "utf8"));
  const databaseRuns = () => existsSync(path.join(dataDir, "db/server.pid"));
  let broker: BrokerProcess;
  let api: ReturnType<typeof httpApi>;

  afterAll(async () => {
    await broker.stop();
    rmSync(path.dirname((await openDataFolder(dataDir)).socket), { recursive: true });
  });

  test("prints a token that works, and a password, on its first start", async () => {
    broker = await startBrokerProcess(options);
    const token = /Admin token: +(\S+)/.exec(broker.stdout())![1]!;
    expect(broker.stdout()).toMatch(/Admin password: +\S{16,}/);
    api = httpApi(broker.url, token);
    expect(await api.publish("first", { data: "kept" })).toHaveLength(1);
    expect(broker.stderr()).not.toContain(token);
  });

  test("commits durably, and listens only on a socket that is its owner's", async () => {
    const { socket } = await openDataFolder(dataDir);
    const connection = await mysql.createConnection({ socketPath: socket, user: "root" });
    const [rows] = await connection.query(
      "SELECT @@skip_networking AS closed, @@innodb_flush_log_at_trx_commit AS flush",
    );
    await connection.end();
    expect(rows).toEqual([{ closed: 1, flush: 1 }]);
    expect(statSync(socket).mode & 0o077).toBe(0);
  });

  test("refuses a second broker on its folder or its port, each in one line", async () => {
    const [sameFolder, samePort] = await Promise.all([
      runCli(["serve", "--port", "0", "--data-dir", dataDir]),
      runCli(["serve", "--port", String(broker.port), "--data-dir", path.join(parent, "other")]),
    ]);
    expect(sameFolder).toMatchObject({ code: 1, stderr: expect.stringMatching(/^glassmq: Another .*DATA_DIR\.\n$/) });
    expect(samePort).toMatchObject({ code: 1, stderr: expect.stringMatching(/^glassmq: Port .* in use.*--port.*\n$/) });
    expect(existsSync(path.join(parent, "other"))).toBe(false);
    expect((await fetch(`${broker.url}/readyz`)).status).toBe(200);
  });

  test("is examined by the doctor while it runs", async () => {
    const { code, stdout } = await runCli(["doctor", "--json", "--port", "0", "--data-dir", dataDir]);
    expect(code).toBe(0);
    expect(JSON.parse(stdout).findings).toContainEqual({ level: "ok", text: expect.stringContaining("takes writes") });
  });

  test("on SIGTERM finishes a publish in flight, answers a long poll, and stops the database", async () => {
    const token = /Admin token: +(\S+)/.exec(broker.stdout())![1]!;
    const poll = api.pull("quiet", "g", { waitMs: 30_000 });
    await eventually(() => api.counts("quiet", "g"));
    const publish = http.request(`${broker.url}/api/v1/topics/first/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, expect: "100-continue" },
    });
    publish.flushHeaders();
    await once(publish, "continue");

    const exited = broker.stop("SIGTERM");
    expect(await poll).toEqual([]);
    const [response] = await once(publish.end('{"data":"in flight"}'), "response");
    expect(response.resume().statusCode).toBe(201);
    expect(await exited).toBe(0);
    expect(databaseRuns()).toBe(false);
  });

  test("on its second start prints no secret, and has its messages and its token", async () => {
    broker = await startBrokerProcess({ args: options.args, env: { GLASSMQ_ADMIN_PASSWORD: "" }, port: broker.port });
    expect(broker.stdout()).toBe(`GlassMQ is ready at ${broker.url}\n`);
    expect((await api.pull("first", "g")).map(({ data }) => data)).toEqual(["kept", "in flight"]);
  });

  test("loses nothing, repeats nothing and counts exactly through SIGKILL of itself and of the database", async () => {
    const traffic = new Traffic([broker.url], 1);
    onTestFinished(() => traffic.abandon());
    const progress = async () => {
      const before = traffic.ledger.acknowledged.length;
      await eventually(() => traffic.ledger.acknowledged.length > before + 300, 60_000);
    };
    await traffic.startProducers();
    traffic.startConsumers();
    await progress();

    // Frozen, the database outlives its broker, and the next one has to take it over.
    const orphan = databasePid();
    process.kill(orphan, "SIGSTOP");
    broker.child.kill("SIGKILL");
    await broker.exited;
    const restarted = startBrokerProcess({ args: options.args, port: broker.port });
    await eventually(async () => isLocked(await openDataFolder(dataDir)));
    process.kill(orphan, "SIGCONT");
    broker = await restarted;
    expect(databasePid()).not.toBe(orphan);
    await progress();

    process.kill(databasePid(), "SIGKILL");
    await eventually(() => broker.stderr().includes("takes writes again"), 60_000);
    await progress();

    expect(await traffic.finish()).toEqual([]);
    expect(traffic.unexpected).toEqual([]);
  }, 180_000);

  test("leaves no database running after it is killed", async () => {
    expect(databaseRuns()).toBe(true);
    await broker.stop("SIGKILL");
    await expect.poll(databaseRuns).toBe(false);
  });
});

describe("brokers on a database of the user's", () => {
  async function start(options: BrokerProcessOptions) {
    const broker = await startBrokerProcess(options);
    onTestFinished(async () => void (await broker.stop("SIGKILL")));
    return broker;
  }

  test("that start at the same moment create it once, print one password, and each obey their settings", async () => {
    const database = await testDatabase();
    await database.drop();
    onTestFinished(database.drop);
    const common = { databaseUrl: database.url, env: { GLASSMQ_ADMIN_PASSWORD: "" } };
    const [plain, strict] = await Promise.all([
      start(common),
      start({ ...common, args: ["--no-auto-create", "--max-body-bytes=10", "--public-url=https://queue.example.com"] }),
    ]);
    expect((plain.stdout() + strict.stdout()).match(/Admin password/g)).toHaveLength(1);

    const publish = async (broker: BrokerProcess, data: string) =>
      (await httpApi(broker.url).request("POST", "/topics/new/messages", { data })).status;
    expect(await publish(strict, "short")).toBe(404);
    expect(await publish(plain, "longer than ten")).toBe(201);
    expect(await publish(strict, "short")).toBe(201);
    expect(await publish(strict, "longer than ten")).toBe(413);
    expect(JSON.stringify((await httpApi(strict.url).get("/openapi.json")).servers)).toContain("queue.example.com");
  });
});
