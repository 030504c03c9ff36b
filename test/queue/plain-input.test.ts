// The usual messages skip their schema, so whatever skips must be what the schema returns unchanged.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readAckBody } from "../../contract/ack-body.ts";
import { Ack } from "../../contract/consume.ts";
import { NewMessage } from "../../contract/messages.ts";
import { arePlain } from "../../contract/plain-messages.ts";
import { readPublishBody } from "../../contract/publish-body.ts";

const TEXTS = ["", "SO-1", "\ud800", "x".repeat(255), "x".repeat(256), "北".repeat(85), "北".repeat(86)];
const NUMBERS = [0, 1, 255, 256, -1, 1.5];
const HEADERS = [{}, { a: "b" }, { a: 1 }, { "\ud800": "b" }, { a: "x".repeat(70_000) }, ["a"]];
const VALUES = [...TEXTS, ...NUMBERS, ...HEADERS, null, true];
const FIELDS = [...Object.keys(NewMessage.shape), "unknown"];

test("every message that counts as plain passes the schema unchanged", () => {
  const field = fc.tuple(fc.constantFrom(...FIELDS), fc.constantFrom<unknown>(...VALUES));
  let plain = 0;
  fc.assert(
    fc.property(fc.array(field, { minLength: 1, maxLength: 2 }), (fields) => {
      const message = { data: "x", ...Object.fromEntries(fields) };
      if (!arePlain([message])) return;
      plain++;
      expect(NewMessage.parse(message)).toEqual(message);
    }),
    { seed: 1, numRuns: 10_000 },
  );
  expect(plain).toBeGreaterThan(300);
});

test.each([
  [{ messages: [] }, "needs at least 1 entry"],
  [{ messages: Array(1001).fill({ data: "x" }) }, "over the limit of 1000"],
  [{ messages: [{ data: "x" }], key: "k" }, 'Unknown field "key"'],
  [{ messages: [{ data: "x" }, null] }, "messages[1]"],
  [{ messages: [{ key: "k" }] }, "needs exactly one of data and dataBase64"],
])("a batch around plain messages is still checked: %#", (body, detail) => {
  expect(() => readPublishBody(JSON.stringify(body))).toThrow(detail);
});

test.each([
  { receipt: "0123456789abcd-1", outcome: "success" },
  { receipt: "0123456789abcd-1", outcome: "success", unknown: 1 },
  { receipt: "0123456789abcd-1", outcome: "success", delayMs: -1 },
  { receipt: ["0123456789abcd-1"], outcome: "success" },
  { receipt: "0123456789abcd-", outcome: "success" },
  { receipt: "0123456789abcd-1", outcome: "Success" },
  null,
])("the ack %j is judged as its schema judges it", (ack) => {
  const { acks } = readAckBody(JSON.stringify({ acks: [ack, { receipt: "0123456789abcd-2", outcome: "retry" }] }));
  expect(acks[0] instanceof Error ? undefined : acks[0]).toEqual(Ack.safeParse(ack).data);
});
