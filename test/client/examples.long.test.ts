import { afterAll, expect, onTestFinished, test } from "vitest";
import { TOKEN, testBroker, testDatabase } from "../support/broker.ts";
import { ROOT } from "../support/process.ts";
import { bundle, start } from "./script.ts";

const broker = await testBroker();
afterAll(broker.stop);

const env = { GLASSMQ_URL: broker.url, GLASSMQ_TOKEN: TOKEN };
const run = (name: string, more = {}) =>
  start(process.execPath, [bundle(`examples/${name}/main.ts`)], { ...env, ...more }).ended;

test("the outbox example deducts stock for the committed order alone", async () => {
  const shop = await testDatabase();
  onTestFinished(shop.drop);
  expect(await run("outbox", { SHOP_DATABASE_URL: shop.url })).toEqual({
    code: 0,
    stdout: "Rolled back: The card was declined.\nCharged for 2 mugs.\nMugs left of 100: 98\n",
    stderr: "",
  });
});

test("the timeout example cancels the unpaid order alone", async () => {
  expect(await run("order-timeout")).toEqual({ code: 0, stdout: "SO-1 is paid\nSO-2 is cancelled\n", stderr: "" });
});

test("the cache example keeps the newest price in every instance", async () => {
  const stdout = "Instance 1: a mug costs 700 cents\nInstance 2: a mug costs 700 cents\n";
  expect(await run("cache-refresh")).toEqual({ code: 0, stdout, stderr: "" });
});

test("the Python consumer handles a message, and reports a failure with its traceback", async () => {
  await broker.putGroup("订单", "shipping", { maxRetries: 0 });
  const [, bad] = await broker.publish("订单", { data: { orderNo: "SO-1" } }, { data: { order: "SO-2" } });
  const consumer = start("python3", ["examples/python/consumer.py", "订单", "shipping"], env);
  await expect.poll(() => broker.counts("订单", "shipping")).toMatchObject({ succeeded: 1, dead: 1 });
  expect(await consumer.stop()).toEqual({ code: 0, stdout: "Shipping order SO-1\n", stderr: "" });
  expect(JSON.stringify(await broker.get(`/messages/${bad}`))).toContain("KeyError: 'orderNo'");
});

test("the Python consumer ships each order once when its handler outlasts the lease", async () => {
  await broker.putGroup("slow", "shipping", { leaseMs: 1500, retryDelayMs: 0 });
  await broker.publish("slow", { data: { orderNo: "SO-1" } }, { data: { orderNo: "SO-2" } });
  const slowed = `import consumer, time
ship = consumer.handle
consumer.handle = lambda delivery: (ship(delivery), "SO-1" in delivery["data"] and time.sleep(2.2))
consumer.consume("slow", "shipping")`;
  const consumer = start("python3", ["-B", "-c", slowed], env, { cwd: `${ROOT}examples/python` });
  await expect.poll(() => broker.counts("slow", "shipping")).toMatchObject({ succeeded: 2 });
  expect((await consumer.stop()).stdout).toBe("Shipping order SO-1\nShipping order SO-2\n");
});
