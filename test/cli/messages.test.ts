import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { range, testProxy } from "../client/support.ts";
import { unique } from "../support/broker.ts";
import { testCli } from "./support.ts";

const { broker, folder, glassmq } = await testCli();

test("a body given as an argument is published exactly, and show finds it by key with its history", async () => {
  const topic = unique();
  const body = '{"id": 9007199254740993}';
  const published = await glassmq(["publish", topic, body, "--key", topic, "--header", "a=b=c", "--json"]);
  const deliveries = await broker.pull(topic, "stock", { consumer: "stock-1" });
  const { id } = JSON.parse(published.stdout);
  expect(deliveries).toMatchObject([{ id, data: body, contentType: "application/json", headers: { a: "b=c" } }]);

  await broker.ack(deliveries, "dead", { error: "TypeError: \x1b[2Jno SKU\n    at reserve" });
  const { stdout } = await glassmq(["show", topic]);
  expect(stdout).toContain(body);
  expect(stdout).toContain("stock: dead (rejected)");
  expect(stdout).toMatch(/stock-1 .* TypeError: \\x1b\[2Jno SKU\n/);
});

test("JSON Lines from standard input are published in order, over several batches", async () => {
  const topic = unique();
  const { stdout } = await glassmq(
    ["publish", topic],
    range(1500)
      .map((data) => `{"data": ${data}}\r\n`)
      .join(""),
  );
  expect(stdout).toBe(`Published 1,500 messages to ${topic}.\n`);
  const deliveries = [...(await broker.pull(topic, "check")), ...(await broker.pull(topic, "check"))];
  expect(deliveries.map(({ data }) => data)).toEqual(range(1500).map(String));
});

test("a bad line far down a file stops it before anything is sent", async () => {
  const proxy = await testProxy(broker.url);
  writeFileSync(join(folder, "bad.jsonl"), `${'{"data": 1}\n'.repeat(1200)}{"data": 1, "delay": 5}\n`);
  const result = await glassmq(["publish", unique(), "--file", "bad.jsonl", "--url", proxy.url]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('line 1201: Unknown field "delay"') });
  expect(proxy.requests).toEqual([]);
});

test("when the broker refuses partway, publish says how far the file got", async () => {
  const lines = `${'{"data": 1}\n'.repeat(1001)}{"data": 1, "onlyGroups": ["absent"]}\n`;
  const { code, stderr } = await glassmq(["publish", unique()], lines);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/absent[\s\S]*All before line 1001 were published/)]);
});

test("what export writes, publish reads", async () => {
  const [from, to] = [unique(), unique()];
  await broker.putGroup(from, "stock");
  const text = { data: '{"id": 9007199254740993,\n "price": 1.0}', contentType: "application/json", key: "SO-1" };
  const bytes = { dataBase64: "AP8=", headers: { tenant: "北京" }, routingKey: "paid" };
  await broker.publish(from, text, bytes);
  symlinkSync("linked.jsonl", join(folder, "link"));
  await Promise.all(["saved.jsonl", "link"].map((output) => glassmq(["export", from, "--output", output])));
  expect(readFileSync(join(folder, "linked.jsonl"))).toEqual(readFileSync(join(folder, "saved.jsonl")));
  expect((await glassmq(["publish", to, "--file", "saved.jsonl", "--json"])).stdout).toBe(
    '{"published":2,"duplicates":0}\n',
  );
  expect(await broker.pull(to, "check")).toMatchObject([bytes, text]);
});

test("export takes the format from the file's name, and publish sends its CSV back to JSON Lines", async () => {
  const topic = unique();
  await broker.putGroup(topic, "stock");
  expect((await glassmq(["publish", topic], "orderNo;total\r\n007;1,50\r\n")).stdout).toContain("Published 1 message");
  expect((await glassmq(["export", topic, "-o", "dead.csv"])).stdout).toContain("as CSV");
  expect(readFileSync(join(folder, "dead.csv"), "utf8")).toContain('""orderNo"":""007"",""total"":""1,50""');
  const refused = await glassmq(["publish", topic, "--file", "dead.csv"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Export JSON Lines") });
});

test("consume acknowledges exactly what it prints, and without a group takes from nobody", async () => {
  const topic = unique();
  await broker.putGroup(topic, "stock");
  await broker.publish(topic, ...["a", "b", "c"].map((data) => ({ data })));
  expect((await glassmq(["consume", topic, "--group", "stock", "--max", "2"])).stdout).toBe("a\nb\n");
  const watched = await glassmq(["consume", topic, "--from", "earliest", "--max", "3", "--json"]);
  expect(
    watched.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).data),
  ).toEqual(["a", "b", "c"]);
  expect((await broker.get(`/topics/${topic}`)).groups).toMatchObject([{ name: "stock" }]);
  await expect.poll(() => broker.counts(topic, "stock")).toMatchObject({ succeeded: 2, pending: 1, processing: 0 });
  expect((await glassmq(["topics"])).stdout).toMatch(new RegExp(`${topic} +stock +0 +1 +0 +0 +2 +0 +0\n`));
  expect(await glassmq(["consume", topic, "stock", "--idle", "10ms"])).toEqual({ code: 0, stdout: "c\n", stderr: "" });
  expect((await glassmq(["consume", topic, "stok", "--idle", "10ms"])).stderr).toContain('has no group "stok" yet');
});

test("a failure is one line with its cause, or JSON with its code", async () => {
  const [plain, json] = await Promise.all([
    glassmq(["show", "999999"]),
    glassmq(["topics", "--token", "no", "--json"]),
  ]);
  expect(plain).toMatchObject({ code: 1, stderr: expect.stringMatching(/^glassmq: No message has .*"999999".*\n$/) });
  expect([json.code, JSON.parse(json.stderr).error.code]).toEqual([1, "unauthenticated"]);
});
