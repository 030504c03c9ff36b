import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { errorTitle } from "../../broker/causes/error-text.ts";
import { fingerprint } from "../../broker/causes/fingerprint.ts";

const node = (head: string, line = 10) =>
  `${head}\n    at deduct (/srv/app-${line}/stock.js:${line}:7)\n    at async Worker.run (node:internal/worker:${line + 90}:5)`;
const java = (head: string, method: string, line: number, cause = "") =>
  `${head}\r\n\tat com.shop.${method}(Stock.java:${line})\r\n\tat com.shop.Main$$Lambda$${line}/0x0000${line}.run(Unknown Source)${cause && `\r\nCaused by: ${cause}\r\n\tat com.db.Pool.get(Pool.java:3)\r\n\t... ${line} more`}`;
const python = (last: string, line = 4) =>
  `Traceback (most recent call last):\n  File "/app/worker.py", line ${line}, in run\n    handle(message)\n  File "/app/stock.py", line 9, in handle\n    return stock[sku]\n           ~~~~~^^^^^\n${last}\n`;
const go = (head: string, place: string, n: number) =>
  `panic: ${head}\n[signal SIGSEGV: segmentation violation code=0x1 addr=0x${n} pc=0x48f${n}]\n\ngoroutine ${n} [running]:\n${place}(0xc0000${n}, {0x4b, 0x${n}})\n\t/app/stock.go:${n} +0x1d\nmain.main()\n\t/app/main.go:9 +0x25`;
const NIL = "runtime error: invalid memory address or nil pointer dereference";

/** Each row is one cause. */
const CAUSES: Record<string, string[]> = {
  "order numbers": ["order 17 not found", "order 404 not found", "order 503 not found", "order ORD-2031-A7 not found"],
  "another missing thing": ["user 17 not found"],
  UUIDs: ["no cart 3f2504e0-4f89-41d3-9a0c-0305e82c3301", "no cart abcdefab-cdef-4abc-8def-abcdefabcdef", "no cart 9"],
  "random ids": ["no customer cus_NffrFeUfNV2Hib", "no customer cus_QxTrPeZkLmNoWa"],
  durations: ["timed out after 30s", "timed out after 1500 ms", "timed out after 1m30.5s", "timed out after 2 minutes"],
  addresses: ["10.0.0.7:5432", "[::1]:6432", "::1:5432", "db.internal:3306", "localhost:80"].map((at) =>
    node(`Error: connect ECONNREFUSED ${at}`),
  ),
  "a reset connection": [node("Error: connect ECONNRESET 10.0.0.7:5432")],
  emails: ["cannot mail ada@example.com.", "cannot mail b.c+d@mail.example.org."],
  times: ["2031-01-05T09:00:00.120Z", "2031-02-07 19:00:01+08:00", "Mon, 05 Jan 2031 09:00:00 GMT"].map(
    (time) => `lock expired at ${time}`,
  ),
  amounts: ["balance is -12.50", "balance is 1,200", "balance is 7"],
  lists: ["out of stock: [1, 2, 3]", "out of stock: [71]"],
  "a TypeError, however it is printed": [
    node("TypeError: sku is undefined"),
    node("TypeError: sku is undefined", 52),
    "TypeError: sku is undefined",
    `/srv/stock.js:10\n  throw error;\n  ^\n\n${node("TypeError: sku is undefined")}\n\nNode.js v20.9.0`,
  ],
  "another type": [node("RangeError: sku is undefined")],
  "another property": [node("TypeError: price is undefined")],
  "a type with a digit": ["S3Exception: denied"],
  "another type with a digit": ["EC2Exception: denied"],
  "a Java cause": [42, 57].map((n) =>
    java(`java.lang.IllegalStateException: order ${n}`, "Stock.deduct", n, `java.sql.SQLException: waited ${n}ms`),
  ),
  "another Java cause": [java("java.lang.IllegalStateException: order 1", "Stock.deduct", 1, "java.io.IOException: x")],
  "a bare exception": [
    java("java.lang.NullPointerException", "Stock.deduct", 42),
    java('Exception in thread "pool-1-thread-3" java.lang.NullPointerException', "Stock.deduct", 44),
  ],
  "a bare exception elsewhere": [java("java.lang.NullPointerException", "Coupon.grant", 42)],
  "a Python error": [python("KeyError: 'SKU-1001'"), python("KeyError: 'SKU-77'", 31), python("KeyError: 77")],
  "another Python error": [python("ValueError: 'SKU-1001'")],
  "a Go panic": [go(NIL, "main.(*Stock).Deduct", 18), go(NIL, "main.(*Stock).Deduct", 731)],
  "a Go panic elsewhere": [go(NIL, "main.(*Coupon).Grant", 18)],
  "a Go error": ["10.1.2.3:443", "10.9.9.9:8443"].map(
    (at) => `Post "https://pay.internal/v1/${at}": dial tcp ${at}: i/o timeout`,
  ),
  Chinese: ["订单20310105001库存不足，耗时35毫秒", "订单A７７库存不足，耗时2秒"],
  "other Chinese": ["订单20310105001支付失败，耗时35毫秒"],
  "no text": ["", " \n"],
};

describe("fingerprints", () => {
  test.each(Object.entries(CAUSES))("errors with one cause share one: %s", (_, errors) => {
    expect(errors.map(fingerprint)).toEqual(errors.map(() => fingerprint(errors[0]!)));
  });

  test("different causes do not share one", () => {
    const byFingerprint = new Map(Object.entries(CAUSES).map(([name, [error]]) => [fingerprint(error!), name]));
    expect([...byFingerprint.values()]).toEqual(Object.keys(CAUSES));
  });

  test.each([
    "HTTP N from 10.0.0.ID",
    "HTTP/1.1 N for order ID",
    "Request failed with status code N (order ID)",
    "java.io.IOException: Server returned HTTP response code: N for URL: http://pay/orders/ID",
    "urllib.error.HTTPError: HTTP Error N: order ID",
    "N Client Error: for url: https://pay/orders/ID",
    "GET /orders/ID returned N",
    '{"status":N,"order":ID}',
    "statusCode=N order=ID",
    "[N] during [GET] to [http://pay/orders/ID]",
    "调用支付接口失败，状态码：N，订单ID",
  ])("an HTTP status splits a group, and the numbers beside it do not: %s", (form) => {
    const of = (status: number, id: number) => fingerprint(form.replace(/\bN\b/, `${status}`).replace("ID", `${id}`));
    expect(of(404, 7)).toBe(of(404, 503));
    expect(of(404, 7)).not.toBe(of(503, 7));
  });

  test("any text has one, and a title of one line", () => {
    const pieces = fc.constantFrom(
      "\n",
      "\tat x(",
      '  File "a", line 1',
      "Caused by: ",
      "\0",
      "\ud800",
      "404",
      "#",
      ":",
    );
    fc.assert(
      fc.property(fc.array(fc.oneof(pieces, fc.string({ unit: "binary" }))), (parts) => {
        expect(fingerprint(parts.join(""))).toMatch(/^[0-9a-f]{16}$/);
        expect(errorTitle(parts.join(""))).not.toContain("\n");
      }),
      { seed: 1 },
    );
  });

  test("the title is the line that names the error", () => {
    expect(errorTitle(python("KeyError: 'sku'"))).toBe("KeyError: 'sku'");
    expect(errorTitle(node("TypeError: sku is undefined"))).toBe("TypeError: sku is undefined");
    expect(errorTitle(go(NIL, "main.f", 1))).toBe(`panic: ${NIL}`);
  });
});
