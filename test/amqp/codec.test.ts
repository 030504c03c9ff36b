import fc from "fast-check";
import { expect, test } from "vitest";
import { FrameReader } from "../../amqp/wire/frame-reader.ts";
import { FrameWriter } from "../../amqp/wire/frame-writer.ts";
import { FRAME_TYPE } from "../../amqp/wire/frames.ts";
import { readMethod } from "../../amqp/wire/method-codec.ts";
import { METHODS, type MethodName } from "../../amqp/wire/methods.ts";
import { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { type Field, type FieldTable, packTable, readTable, unpackTable } from "../../domain/amqp/field-table.ts";
import { fieldToText } from "../../domain/amqp/field-values.ts";
import { changeProperties, decodeProperties, encodeProperties } from "../../domain/amqp/properties.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { sized } from "../support/size.ts";
import { table, typed } from "./raw-client.ts";

const RUNS = { seed: 91, numRuns: sized(20_000, 150) };

const text = fc.string({ unit: "binary", maxLength: 8 });
const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));
const unsigned = (bits: number) => fc.integer({ min: 0, max: 2 ** bits - 1 });
const signed = (bits: number) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });

const { fieldTable } = fc.letrec<{ field: Field; fieldTable: FieldTable }>((tie) => {
  const values = {
    void: fc.constant(null),
    bool: fc.boolean(),
    byte: signed(8),
    unsignedbyte: unsigned(8),
    short: signed(16),
    unsignedshort: unsigned(16),
    signedint: signed(32),
    unsignedint: unsigned(32),
    long: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    timestamp: fc.bigInt(0n, 2n ** 64n - 1n),
    float: fc.float(),
    double: fc.double(),
    decimal: fc.record({ scale: unsigned(8), digits: signed(32) }),
    longstr: bytes,
    binary: bytes,
    array: fc.array(tie("field"), { maxLength: 3 }),
    table: tie("fieldTable"),
  };
  const fields = Object.entries(values).map(([type, value]) => fc.record({ type: fc.constant(type), value }));
  return {
    field: fc.oneof(...fields) as fc.Arbitrary<Field>,
    fieldTable: fc.array(fc.tuple(text, tie("field")), { maxLength: 4 }).map((entries) => new Map(entries)),
  };
});

const VALUES = {
  bit: fc.boolean(),
  octet: unsigned(8),
  short: unsigned(16),
  long: unsigned(32),
  longlong: unsigned(53),
  name: text,
  shortstr: text,
  longstr: bytes,
  table: fieldTable,
};

const method = fc.constantFrom(...(Object.keys(METHODS) as MethodName[])).chain((name) => {
  const fields = Object.entries(METHODS[name][2]).map(([field, type]) => [field, VALUES[type as keyof typeof VALUES]]);
  return fc.record({ name: fc.constant(name), ...Object.fromEntries(fields) });
}) as fc.Arbitrary<any>;

const properties = fc.record(
  {
    contentType: text,
    headers: fieldTable,
    priority: unsigned(8),
    timestamp: fc.bigInt(0n, 2n ** 64n - 1n),
    clusterId: text,
  },
  { requiredKeys: [] },
);

const traffic = fc.record({ methods: fc.array(method, { minLength: 1, maxLength: 4 }), properties, body: bytes });

function encode(sent: typeof traffic extends fc.Arbitrary<infer Sent> ? Sent : never): Buffer {
  const writer = new FrameWriter(24);
  for (const one of sent.methods) writer.method(7, one.name, one);
  writer.content(7, { properties: encodeProperties(sent.properties), body: sent.body });
  return writer.take();
}

function decode(stream: Buffer, chunkBytes: number) {
  const decoded = { methods: [] as object[], properties: {}, body: Buffer.alloc(0) };
  const reader = new FrameReader(4096, (type, _channel, payload) => {
    if (type === FRAME_TYPE.method) decoded.methods.push(readMethod(payload));
    else if (type === FRAME_TYPE.body) decoded.body = Buffer.concat([decoded.body, payload.rest()]);
    else {
      payload.skip(12);
      decoded.properties = decodeProperties(payload.rest());
    }
  });
  for (let start = 0; start < stream.length; start += chunkBytes)
    reader.push(stream.subarray(start, start + chunkBytes));
  return decoded;
}

test("what is written is read back, however the bytes are cut into chunks", () => {
  fc.assert(
    fc.property(traffic, fc.integer({ min: 1, max: 200 }), (sent, chunkBytes) => {
      expect(decode(encode(sent), chunkBytes)).toEqual(sent);
    }),
    RUNS,
  );
});

test("damaged bytes are read or refused as a protocol error, and never fail in another way", () => {
  const damage = fc.tuple(fc.nat(), fc.oneof(unsigned(8), fc.constantFrom(0, 0xff, ...Buffer.from("AFSx"))));
  const outcomes = { read: 0, refused: 0 };
  fc.assert(
    fc.property(traffic, fc.array(damage, { minLength: 30, maxLength: 30 }), (sent, damages) => {
      const whole = encode(sent);
      for (const [index, [position, value]] of damages.entries()) {
        const stream = Buffer.from(whole);
        stream.fill(
          value,
          position % stream.length,
          Math.min(stream.length, (position % stream.length) + 1 + (index % 4)),
        );
        try {
          decode(stream, 1 + index * 7);
          outcomes.read++;
        } catch (error) {
          if (!(error instanceof Refusal) || error.replyCode < 500) throw error;
          outcomes.refused++;
        }
      }
    }),
    RUNS,
  );
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(RUNS.numRuns);
});

test("a huge declared size is refused from its first seven bytes", () => {
  expect(() => decode(Buffer.from([1, 0, 0, 0xff, 0xff, 0xff, 0xff]), 1)).toThrow("over the frame_max of 4096");
});

test("tables nested without end are refused", () => {
  const levels = 20_000;
  const nested = Buffer.alloc(levels * 6 + 4);
  for (let level = 0; level < levels; level++) {
    nested.writeUInt32BE((levels - level) * 6, level * 6);
    nested.write("F", level * 6 + 5);
  }
  expect(() => readTable(new ByteReader(nested))).toThrow("nested deeper than the limit");
});

test("a stored table keeps its types", () => {
  fc.assert(
    fc.property(fieldTable, (stored) => void expect(unpackTable(packTable(stored))).toEqual(stored)),
    RUNS,
  );
});

test("changing some properties leaves the bytes of the others, even where they are not text", () => {
  const correlationId = [2, 0xff, 0xfe];
  const sent = Buffer.from([0b0000_0101, 0, ...correlationId, 1, 0x35]);
  expect(decodeProperties(sent).expiration).toBe("5");
  const changed = changeProperties(sent, { expiration: undefined, priority: 3 });
  expect([...changed]).toEqual([0b0000_1100, 0, 3, ...correlationId]);
});

test("a long text is cut after a whole character", () => {
  const writer = new FrameWriter(4096);
  writer.method(0, "connection.close", { replyText: `a${"消".repeat(100)}` });
  expect(decode(writer.take(), 999).methods).toMatchObject([{ replyText: `a${"消".repeat(84)}` }]);
});

test("every field has a text that loses nothing", () => {
  const fields = table({
    text: "naïve",
    big: typed("long", 2n ** 62n + 1n),
    price: typed("decimal", { scale: 3, digits: -90 }),
    time: typed("timestamp", 1_700_000_000n),
    bytes: typed("binary", Buffer.from([0xff])),
    nested: { a: [1, null, true] },
    nothing: null,
  });
  expect([...fields.values()].map(fieldToText)).toEqual([
    "naïve",
    "4611686018427387905",
    "-0.090",
    "2023-11-14T22:13:20.000Z",
    "/w==",
    '{"a":[1,null,true]}',
    "null",
  ]);
});
