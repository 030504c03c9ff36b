import fc from "fast-check";
import mysql from "mysql2/promise";
import { expect, onTestFinished, test } from "vitest";
import { createTables } from "../../examples/outbox/tables.ts";
import { eventually, httpApi, testDatabase } from "../support/broker.ts";
import { freePort } from "../support/free-port.ts";
import { cliPath, startBrokerProcess, TOKEN } from "../support/process.ts";
import { bundle, start } from "./script.ts";
import { range } from "./support.ts";

const ORDERS = 2000;
const STOCK = 10_000;
const PARTS = ["orders", "relay", "broker", "stock"] as const;
const SEED = Number(process.env.SEED ?? 1);

test("2,000 orders each deduct stock exactly once, while all four processes are killed at random", async () => {
  const [queueDatabase, shopDatabase, port] = await Promise.all([testDatabase(), testDatabase(), freePort()]);
  const shop = mysql.createPool(shopDatabase.url);
  onTestFinished(async () => {
    await shop.end();
    await Promise.all([queueDatabase.drop(), shopDatabase.drop()]);
  });
  const select = async (sql: string) => (await shop.query({ sql, rowsAsArray: true }))[0] as any[][];
  const rows = async (table: string) => (await select(`SELECT COUNT(*) FROM ${table}`))[0]![0] as number;
  await createTables(shop);
  await shop.query("INSERT INTO stock VALUES ?", [range(7).map((sku) => [`SKU-${sku}`, STOCK])]);
  await shop.query("CREATE TABLE quota (orders INT) SELECT 0 AS orders");

  const api = httpApi(`http://127.0.0.1:${port}`, TOKEN);
  const env = { GLASSMQ_URL: api.url, GLASSMQ_TOKEN: TOKEN, SHOP_DATABASE_URL: shopDatabase.url };
  const [orders, stock] = ["order", "stock"].map((name) => bundle(`test/client/killed/${name}-process.ts`));
  const starts = {
    orders: () => start(process.execPath, [orders!], env),
    relay: () => start(process.execPath, [cliPath(), "relay", "--outbox-url", shopDatabase.url, "--poll", "5ms"], env),
    broker: () => startBrokerProcess({ databaseUrl: queueDatabase.url, port }),
    stock: () => start(process.execPath, [stock!], env),
  };
  const broker = await starts.broker();
  await api.putGroup("orders-placed", "stock-service", { leaseMs: 1000, maxRetries: 100, retryDelayMs: 0 });
  const running: Record<string, any> = {
    broker,
    orders: starts.orders(),
    relay: starts.relay(),
    stock: starts.stock(),
  };
  onTestFinished(() => running.broker.stop("SIGKILL"));

  // Each round lets more orders in, and kills its victim when it is partway through them.
  const progress = {
    orders: () => rows("orders"),
    relay: async () => (await rows("orders")) - (await rows("glassmq_outbox")),
    broker: () => rows("stock_moves"),
    stock: () => rows("stock_moves"),
  };
  const victims = fc.sample(fc.shuffledSubarray([...PARTS], { minLength: 4 }), { seed: SEED, numRuns: 4 }).flat();
  const shares = fc.sample(fc.noBias(fc.integer({ min: 5, max: 70 })), { seed: SEED, numRuns: victims.length });
  const perRound = ORDERS / victims.length;
  for (const [round, victim] of victims.entries()) {
    await shop.query("UPDATE quota SET orders = ?", [(round + 1) * perRound]);
    await eventually(async () => (await progress[victim]()) >= 0.9 * perRound * (round + shares[round]! / 100), 60_000);
    await running[victim].stop("SIGKILL");
    running[victim] = await starts[victim]();
  }

  const committed = range(ORDERS).filter((number) => number % 10 !== 5);
  await eventually(async () => (await rows("orders")) === committed.length && (await rows("glassmq_outbox")) === 0);
  await expect
    .poll(() => api.counts("orders-placed", "stock-service"))
    .toEqual({ succeeded: 1800, scheduled: 0, pending: 0, processing: 0, retrying: 0, dead: 0, cancelled: 0 });
  expect((await select("SELECT order_no + 0 AS number FROM stock_moves ORDER BY number")).flat()).toEqual(committed);
  const sold = (sku: number) => committed.filter((n) => n % 7 === sku).reduce((sum, n) => sum + 1 + (n % 3), 0);
  expect((await select("SELECT quantity FROM stock ORDER BY sku")).flat()).toEqual(
    range(7).map((sku) => STOCK - sold(sku)),
  );
}, 240_000);
