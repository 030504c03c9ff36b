import { once } from "node:events";
import { connect } from "node:net";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { errorText } from "../../client/ground/error-text.ts";
import { firstLine } from "../../client/ground/log.ts";
import { refusingPort } from "../support/refusing-port.ts";
import { range } from "./support.ts";

const headlines = (thrown: unknown) =>
  errorText(thrown)
    .split("\n")
    .filter((line) => !line.startsWith("    at "));

test("a connection that two addresses refuse names both, in the history and in the log", async () => {
  const hosts = ["127.0.0.1", "127.0.0.2"];
  const port = await refusingPort(hosts);
  const addresses = hosts.map((address) => ({ address, family: 4 }));
  const lookup = (_host: string, _options: object, done: any) => done(null, addresses);
  const [refused] = await once(connect({ host: "gateway.test", port, autoSelectFamily: true, lookup }), "error");
  const [first, second] = addresses.map(({ address }) => `connect ECONNREFUSED ${address}:${port}`);
  expect(headlines(new TypeError("fetch failed", { cause: refused }))).toEqual([
    "TypeError: fetch failed",
    `Caused by: AggregateError: ${first}; ${second}`,
    `Caused by: Error: ${first}`,
    `Caused by: Error: ${second}`,
  ]);
  expect(firstLine(refused)).toBe(`${first}; ${second}`);
});

test("the root cause survives any depth and any length above it", () => {
  const wrap = (cause: unknown, depth: number) => new Error(`${depth} ${"x".repeat(100_000)}`, { cause });
  const text = errorText(range(50).reduce(wrap, new RangeError("the disk is full")));
  expect(text.length).toBeLessThan(300_000);
  expect(text.split("Caused by: ").at(-1)).toMatch(/^RangeError: the disk is full\n/);
});

test("errors from another realm, in a cycle, or with a getter that throws still give a text", () => {
  expect(headlines(runInNewContext("new Error('outer', { cause: new TypeError('inner') })"))).toEqual([
    "Error: outer",
    "Caused by: TypeError: inner",
  ]);
  const circular = new Error("again");
  circular.cause = circular;
  expect(headlines(circular)).toEqual(["Error: again"]);
  const unreadable = Object.defineProperty(new Error(), "cause", { get: () => JSON.parse("") });
  expect(errorText(unreadable)).toContain("cannot be read");
});
