import { expect, test } from "vitest";
import { dead } from "../../client/index.ts";
import { range, testClient } from "../client/support.ts";
import { eventually, unique } from "../support/broker.ts";
import { testCli } from "./support.ts";

const { broker, begin, glassmq } = await testCli();

async function attempts(topic: string, count: number, failing: number, error = "TypeError: sku is undefined") {
  await broker.publish(topic, ...range(count).map((data) => ({ data })));
  const deliveries = await broker.pull(topic, "stock");
  await broker.ack(deliveries.slice(0, failing), "dead", { error });
  await broker.ack(deliveries.slice(failing));
}

test("redrive previews one cause, tries a few first, and reports how the rest fared", async () => {
  const topic = unique();
  await attempts(topic, 6, 6);
  await attempts(topic, 2, 2, "RangeError: too many");
  const cause = await eventually(async () =>
    (await broker.get(`/errors?topic=${topic}`)).errors.find(({ sample }: any) => sample.includes("TypeError")),
  );
  const { stdout: preview } = await glassmq(["redrive", topic, "--error", cause.fingerprint.slice(0, 8)]);
  expect(preview).toMatch(/^6 deliveries to redrive[\s\S]*Nothing was changed/);
  const id = /--resume (\d+)/.exec(preview)![1]!;
  expect((await broker.get(`/operations/${id}`)).applied).toBe(0);

  let handled = 0;
  await testClient(broker.url).subscribe({ topic, group: "stock" }, () =>
    ++handled === 6 ? dead("still") : undefined,
  );
  expect(await glassmq(["redrive", "--resume", id, "--try-first", "2"])).toMatchObject({
    code: 0,
    stdout: `2 of 6 redriven: 2 succeeded.\nPaused. To go on: glassmq redrive --resume ${id}\n`,
  });
  const rest = await glassmq(["redrive", "--resume", id, "--rate", "500"]);
  expect(rest).toMatchObject({ code: 2, stdout: "6 of 6 redriven: 5 succeeded, 1 dead again.\n" });
  expect((await broker.get(`/operations/${id}`)).ratePerSecond).toBe(500);
});

test("redrive refuses a filter that it would have to pass over", async () => {
  const { code, stderr } = await glassmq(["redrive", "--id", "1", "--key", "SO-1", "--yes"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Filters go with a topic")]);
});

test("release check exits with 2 on a regression, and with 3 under --strict when it cannot say", async () => {
  const topic = unique();
  await attempts(topic, 300, 0);
  await broker.advance(30_000);
  const { name } = JSON.parse((await glassmq(["release", "mark", "1.8.0", "--topic", topic, "--json"])).stdout);
  const [lenient, strict] = await Promise.all([
    glassmq(["release", "check"]),
    glassmq(["release", "check", "--strict"]),
  ]);
  expect([lenient.code, strict.code]).toEqual([0, 3]);

  await broker.advance(30_000);
  await attempts(topic, 300, 60);
  const { code, stdout } = await glassmq(["release", "check", name, "--wait", "30s"]);
  expect(code).toBe(2);
  expect(stdout).toMatch(/stock +regressed +0\.0% of 300 +20\.0% of 300[\s\S]*60 times: TypeError: sku is undefined/);
});

test("the demo fans orders out, times some out, and ships a bad release that leaves dead letters", async () => {
  const demo = begin(["demo", "--url", broker.url, "--speed", "30", "--rate", "4", "--break-after", "1s"]);
  await eventually(async () => {
    const groups = ["stock-service", "coupon-service", "sms-service"];
    const [stock, coupon, sms] = await Promise.all(groups.map((group) => broker.counts("orders", group)));
    const timers = await broker.counts("order-timeouts", "order-service");
    const labels = await broker.counts("shipping", "labels.world");
    return [labels.succeeded, stock.dead, coupon.succeeded, sms.succeeded, timers.succeeded, timers.cancelled].every(
      (n) => n > 0,
    );
  }, 50_000);
  expect(await demo.stop()).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringContaining("stock-service 1.8.0"),
  });
  expect((await broker.get("/releases")).releases.map(({ name }: any) => name)).toContain("stock-service 1.8.0");

  await broker.put("/topics/orders", { description: "Real orders" });
  const refused = await glassmq(["demo", "--url", broker.url]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('its own topic "orders"') });
});
