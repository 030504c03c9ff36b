import { expect, test } from "vitest";
import { BrokerApi, brokerCommand } from "../../cli/broker-api.ts";
import { addFilterFlags, filterOf } from "../../cli/filter-flags.ts";
import { withCauseFound } from "../../cli/find-cause.ts";
import { eventually, TOKEN, unique } from "../support/broker.ts";
import { testCli } from "./support.ts";

const { broker, glassmq } = await testCli();

const filter = (...args: string[]) =>
  filterOf("orders", addFilterFlags(brokerCommand("export")).exitOverride().parse(args, { from: "user" }).opts());

test.each([
  ["--key", "a", "b"],
  ["--state", "dead", "pending"],
  ["--group", "a", "b"],
])("two values for %s are refused", (flag, first, second) => {
  expect(() => filter(flag, first, flag, second)).toThrow(`${flag} is given more than once`);
  expect(Object.values(filter(flag, first, flag, first))).toContain(first);
});

test("a span that ends before it starts is refused", () => {
  expect(() => filter("--from", "1h", "--to", "2h ago")).toThrow("must be before --to");
  expect(() => filter("--last-attempt-from", "1h", "--last-attempt-to", "2h")).toThrow("must be before");
  expect(filter("--from", "2h", "--to", "1h", "--include-archived")).toMatchObject({ archived: "any" });
});

test("--field and an exact error text pick deliveries, and show prints that text's digest", async () => {
  const topic = unique();
  const [id] = await broker.publish(
    topic,
    ...[
      ["a", 1],
      ["a", 2],
      ["b", 1],
    ].map(([tenant, n]) => ({ data: { tenant, n } })),
  );
  for (const delivery of await broker.pull(topic, "stock")) {
    await broker.ack([delivery], "dead", { error: `订单 ${JSON.parse(delivery.data).n} failed` });
  }
  const [exported, shown] = await Promise.all([
    glassmq([
      "export",
      topic,
      "--field",
      "data.tenant",
      "--equals",
      "a",
      "--error-text",
      "订单 1 failed",
      "--no-ignored",
    ]),
    glassmq(["show", id!]),
  ]);
  expect(JSON.parse(exported.stdout).id).toBe(id);
  expect(shown.stdout).toContain(`--error-digest ${filter("--error-text", "订单 1 failed").errorDigest}`);
});

test("--error finds a cause by its text, says how flags were read, and never silently matches nothing", async () => {
  const topic = unique();
  await broker.publish(topic, { data: "a" }, { data: "b" });
  const [first, second] = await broker.pull(topic, "stock");
  await broker.ack([first], "dead", { error: "TypeError: sku is undefined\n    at reserve" });
  await broker.ack([second], "dead", { error: "TypeError: price is not a number" });
  await eventually(async () => (await broker.get(`/errors?topic=${topic}`)).errors.length === 2);

  const api = new BrokerApi({ url: broker.url, token: TOKEN });
  await expect(withCauseFound(api, { topic, error: "TypeError" })).rejects.toThrow(/several causes[\s\S]*price/);
  await expect(withCauseFound(api, { topic, error: "5c1e0a7b" })).rejects.toThrow(/fits no cause[\s\S]*sku/);
  api.connection.close();

  const [found, archived] = await Promise.all([
    glassmq(["export", topic, "--error", "SKU is undefined", "--from", "2020-01-01"]),
    glassmq(["export", topic, "--archived"]),
  ]);
  expect(JSON.parse(found.stdout).data).toBe("a");
  expect(found.stderr).toMatch(/read in America\/New_York, as 2020-01-01T00:00:00-05:00[\s\S]*the cause [\da-f]{16}/);
  expect(archived).toEqual({ code: 0, stdout: "", stderr: expect.stringContaining("--include-archived") });
});

test("--error takes the text of any of a cause's messages, but not one that only looks like it", async () => {
  const topic = unique();
  await broker.publish(topic, { data: "a" }, { data: "b" }, { data: "c" });
  for (const [index, delivery] of (await broker.pull(topic, "stock")).entries())
    await broker.ack([delivery], "dead", { error: `Error: HTTP 502 for order ${7000 + index}\n    at reserve` });
  const { fingerprint } = await eventually(async () => (await broker.get(`/errors?topic=${topic}`)).errors[0]);

  const api = new BrokerApi({ url: broker.url, token: TOKEN });
  for (const order of [7000, 7001, 7002])
    expect(await withCauseFound(api, { topic, error: `502 for order ${order}` })).toEqual({
      topic,
      error: fingerprint,
    });
  await expect(withCauseFound(api, { topic, error: "HTTP 503 for order 7000" })).rejects.toThrow("fits no cause");
  api.connection.close();
});
