import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeFailure } from "../../broker/causes/describe-failure.ts";
import { fingerprint } from "../../broker/causes/fingerprint.ts";
import { errorTitle } from "../../broker/error-text/error-title.ts";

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
  "a quoted reason": ['Failed to process order: "card declined"'],
  "another quoted reason": ['Failed to process order: "gateway timeout"'],
  "an event's type": ['unknown event "order.refunded"'],
  "another event's type": ['unknown event "user.deleted"'],
  "a final status": ["Failed to send message: 401"],
  "another final status": ["Failed to send message: 503"],
  "a final status in Chinese": ["调用支付接口异常：401"],
  "another final status in Chinese": ["调用支付接口异常：503"],
  "a host with a digit": ["getaddrinfo ENOTFOUND b2b-gateway.prod.svc"],
  "another host with a digit": ["getaddrinfo ENOTFOUND s3-proxy.prod.svc"],
  "a nameless null": [3, 9].map((line) =>
    java('java.lang.NullPointerException: "<local0>" is null', "Stock.pay", line),
  ),
  "a nameless null elsewhere": [java('java.lang.NullPointerException: "<local0>" is null', "Stock.mail", 3)],
  "request ids": ["QWERTYUIOPASDFGH, HostID: aB/cd+Efg/h9k=", "7Q2RT9UI0PAS4FGH, HostID: Zx+yw/vuTs1r=="].map(
    (ids) => `S3: PutObject, RequestID: ${ids}, api error AccessDenied`,
  ),
  "a refused value": ["abcxyz", "new"].map((id) => `Cast to ObjectId failed for value "${id}" at path "_id"`),
  "a procedure": ["Could not find stored procedure 'usp_GetCustomerOrders'."],
  "another procedure": ["Could not find stored procedure 'usp_CalculateInvoiceTotals'."],
  "names in small letters": ["customer 'acme corp' not found", "customer 'globex inc' not found"],
  "another missing thing": ["user 17 not found"],
  UUIDs: ["no cart 3f2504e0-4f89-41d3-9a0c-0305e82c3301", "no cart abcdefab-cdef-4abc-8def-abcdefabcdef", "no cart 9"],
  "random ids": ["no customer cus_NffrFeUfNV2Hib", "no customer cus_QxTrPeZkLmNoWa"],
  durations: ["timed out after 30s", "timed out after 1500 ms", "timed out after 1m30.5s", "timed out after 2 minutes"],
  addresses: ["10.0.0.7:5432", "10.20.0.144:5432", "[::1]:5432", "::1:5432", "[fe80::1a]:5432"].map((at) =>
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
  "a Go error": ["10.1.2.3:443", "10.9.9.9:443"].map(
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
    expect(errorTitle(go(NIL, "main.f", 1))).toBe(`panic: ${NIL} at main.f`);
    expect(errorTitle(java("java.lang.Error: not saved", "A.b", 1, "java.io.IOException: full"))).toBe(
      "java.lang.Error: not saved ← java.io.IOException: full",
    );
  });

  test.each([
    ["Request failed: 401", "Request failed: 503"],
    ["Upload rejected (413)", "Upload rejected (415)"],
    ["POST /v1/charges -> 402", "POST /v1/charges -> 500"],
    ["got a 502 from the stock service", "got a 504 from the stock service"],
    ["got 502, want 200", "got 404, want 200"],
    ["Expected 201 but received 409", "Expected 201 but received 503"],
    ["Error: 401", "Error: 403"],
    ["Message failed: 550 try later", "Message failed: 421 try later"],
    ["550 5.1.1 rejected", "550 5.7.1 rejected"],
    ["550 delivery failed", "421 delivery failed"],
    ["getaddrinfo ENOTFOUND api.stripe.com", "getaddrinfo ENOTFOUND api.paypal.com"],
    ["getaddrinfo ENOTFOUND s3.amazonaws.com", "getaddrinfo ENOTFOUND ec2.amazonaws.com"],
    ["dial tcp: lookup redis1: no such host", "dial tcp: lookup mongo1: no such host"],
    ["connect ECONNREFUSED redis:6379", "connect ECONNREFUSED postgres:5432"],
    ["connect ECONNREFUSED 127.0.0.1:6379", "connect ECONNREFUSED 127.0.0.1:5432"],
    ["Pool(host='pay', port=8080): timed out", "Pool(host='pay', port=9090): timed out"],
    ["timeout on https://pay.example.com/v1/charges", "timeout on https://sms.example.com/v1/charges"],
    ["timeout on https://pay.example.com/v1/charges", "timeout on https://pay.example.com/v1/refunds"],
    ["Error 1062: failed", "Error 1213: failed"],
    ['OperationalError: (1205, "failed")', 'OperationalError: (2006, "failed")'],
    ["failed (SQLSTATE 40P01)", "failed (SQLSTATE 40001)"],
    ["[Errno 110] failed", "[Errno 111] failed"],
    ["exited with code 1", "exited with code 137"],
    ['{"errcode":40001}', '{"errcode":45009}'],
    ["rpc failed: code=14", "rpc failed: code=4"],
    ["shipping.address1 is too long", "shipping.address2 is too long"],
    ["Unknown column 'price1'", "Unknown column 'price2'"],
    ["cannot convert to int32", "cannot convert to int64"],
    ["currency EUR is not supported", "currency CHF is not supported"],
    [`${"step: ".repeat(5000)}disk full`, `${"step: ".repeat(5000)}no route`],
    [`${"a line\n".repeat(5000)}disk full`, `${"a line\n".repeat(5000)}no route`],
  ])("two causes part: %#", (one, other) => {
    expect(fingerprint(one)).not.toBe(fingerprint(other));
  });

  test.each([
    "order N failed",
    "order failed: N",
    "Failed to process order: N",
    "Order #N Not Found",
    "KeyError: N",
    "OrderNotFoundException: N",
    "cannot lock order:N",
    "invalid amount: N",
    "invalid zip code N",
    "charge failed: N.50",
    "request failed: N ms",
    "the query returned N rows",
    "expected 3, got N",
    "N items are out of stock",
    "no stock for PN",
    "unknown user userN",
    "syntax error at line N",
    "timeout on https://pay.example.com/orders/N?try=N",
    "getaddrinfo ENOTFOUND db-N.internal",
  ])("no number splits: %s", (form) => {
    const numbers = [...Array.from({ length: 600 }, (_, index) => index), 1062, 5432, 90412];
    const texts = numbers.map((number) => form.replace(/N(?![a-zA-Z])/g, String(number)));
    expect([...new Map(texts.map((text) => [fingerprint(text), text])).values()]).toHaveLength(1);
  });

  test.each([
    ["refund of $12.50 refused", "refund of €1.200,00 refused", "refund of 7 GBP refused", "refund of -$3 refused"],
    ["gave up after 1 retry", "gave up after 12 retries"],
    ["user 'alice' is blocked", "user 'bob77' is blocked"],
    ["booking QXZTRP not found", "booking A1B2C3 not found"],
    ["no card: customerId=abcxyz", "no card: customerId=17"],
    ["Duplicate entry 'ada' for key 'name'", "Duplicate entry '17-b' for key 'name'"],
    ["Key (name)=(Ada L) already exists", "Key (name)=(Bo) already exists"],
    ["batch: item 1: no stock", "batch: item 4: no stock\nitem 5: no stock"],
    [
      "AggregateError: a 1; b 2\nCaused by: Error: a 1\nCaused by: Error: b 2",
      "AggregateError: b 3; a 4; a 5\nCaused by: Error: b 3\nCaused by: Error: a 4",
    ],
    [`${"id 1 bad, ".repeat(3000)}end`, `${"id 12345 bad, ".repeat(3000)}end`],
  ])("values do not split: %#", (...texts) => {
    expect(new Set(texts.map(fingerprint)).size).toBe(1);
  });

  test("random ids of the usual kinds do not split", () => {
    const of = (alphabet: string, length: number) =>
      fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length });
    const base62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const ids = fc.oneof(
      fc.uuid(),
      fc.ulid(),
      of("0123456789abcdef", 24),
      of("0123456789abcdef", 8),
      of(`${base62}-_`, 21),
    );
    const texts = fc.sample(ids, { seed: 1, numRuns: 1000, unbiased: true }).map((id) => `no receipt for ${id} yet`);
    expect([...new Map(texts.map((text) => [fingerprint(text), text])).values()]).toHaveLength(1);
  });
});

describe.each(["node", "python", "java", "go"])("traces that %s printed", (runtime) => {
  const causes = new Map<string, string[]>();
  const [, ...pieces] = readFileSync(new URL(`traces/${runtime}.txt`, import.meta.url), "utf8").split(/^=== (.*)\n/m);
  for (let index = 0; index < pieces.length; index += 2)
    causes.set(pieces[index]!, [...(causes.get(pieces[index]!) ?? []), pieces[index + 1]!]);

  test("of one cause share a fingerprint, with either line ending", () => {
    expect(causes.size).toBeGreaterThan(15);
    const split = [...causes].filter(
      ([, traces]) => new Set([...traces, traces[0]!.replaceAll("\n", "\r\n")].map(fingerprint)).size > 1,
    );
    expect(split.map(([name]) => name)).toEqual([]);
  });

  test.each([fingerprint, errorTitle])("of different causes differ in %o", (of) => {
    expect([...new Map([...causes].map(([name, traces]) => [of(traces.at(-1)!), name])).values()]).toEqual([
      ...causes.keys(),
    ]);
  });
});

describe("a failure", () => {
  test("that is too long to store keeps its root cause, in the history and in the sample", () => {
    const frames = "\n\tat com.shop.订单.run(Stock.java:1)".repeat(900);
    const { text, sample, title } = describeFailure(`Error: outer${frames}\nCaused by: Error: root${frames}`, null);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(16_384);
    expect(sample.length).toBeLessThanOrEqual(2000);
    for (const kept of [text, sample]) expect(kept).toMatch(/^Error: outer\n.*\nCaused by: Error: root\n/s);
    expect(title).toBe("Error: outer ← Error: root");
  });

  test("that names its cause is grouped by that name alone", () => {
    const declined = describeFailure("no funds", "declined 51");
    expect(declined).toMatchObject({ title: "declined 51", text: "no funds" });
    expect(describeFailure("another text", "declined 51").fingerprint).toBe(declined.fingerprint);
    expect(describeFailure("no funds", "declined 54").fingerprint).not.toBe(declined.fingerprint);
  });
});
