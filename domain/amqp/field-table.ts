import { LIMITS } from "../../contract/limits.ts";
import { ByteReader } from "./byte-reader.ts";
import { ByteWriter } from "./byte-writer.ts";
import { Refusal } from "./refusal.ts";

/** Types that are one number: their letter on the wire, their size, and Buffer's name for them. */
const NUMBERS = {
  byte: ["b", 1, "Int8"],
  unsignedbyte: ["B", 1, "UInt8"],
  short: ["s", 2, "Int16BE"],
  unsignedshort: ["u", 2, "UInt16BE"],
  signedint: ["I", 4, "Int32BE"],
  unsignedint: ["i", 4, "UInt32BE"],
  float: ["f", 4, "FloatBE"],
  double: ["d", 8, "DoubleBE"],
} as const;

type NumberType = keyof typeof NUMBERS;

const NUMBER_OF_LETTER = new Map<string, NumberType>(
  (Object.keys(NUMBERS) as NumberType[]).map((type) => [NUMBERS[type][0], type]),
);

/** A value with its wire type. Letters and names are RabbitMQ's, which differ from the specification's. */
export type Field =
  | { type: NumberType; value: number }
  | { type: "long" | "timestamp"; value: bigint }
  | { type: "longstr" | "binary"; value: Buffer }
  | { type: "bool"; value: boolean }
  | { type: "decimal"; value: { scale: number; digits: number } }
  | { type: "array"; value: Field[] }
  | { type: "table"; value: FieldTable }
  | { type: "void"; value: null };

export type FieldTable = Map<string, Field>;

function readField(reader: ByteReader, depth: number): Field {
  if (depth > LIMITS.jsonDepth) {
    throw new Refusal("FRAME_ERROR", `a table is nested deeper than the limit of ${LIMITS.jsonDepth} levels`);
  }
  const letter = String.fromCharCode(reader.octet());
  switch (letter) {
    case "S":
      return { type: "longstr", value: reader.longString() };
    case "x":
      return { type: "binary", value: reader.longString() };
    case "t":
      return { type: "bool", value: reader.octet() !== 0 };
    case "l":
    case "L":
      return { type: "long", value: reader.bytes.readBigInt64BE(reader.skip(8)) };
    case "T":
      return { type: "timestamp", value: reader.bytes.readBigUInt64BE(reader.skip(8)) };
    case "D":
      return { type: "decimal", value: { scale: reader.octet(), digits: reader.long() | 0 } };
    case "V":
      return { type: "void", value: null };
    case "F":
      return { type: "table", value: readEntries(reader.sized(), depth + 1) };
    case "A": {
      const value: Field[] = [];
      for (const items = reader.sized(); !items.isAtEnd; ) value.push(readField(items, depth + 1));
      return { type: "array", value };
    }
  }
  const type = NUMBER_OF_LETTER.get(letter);
  if (!type) throw new Refusal("FRAME_ERROR", `a table has a field of the unknown type ${letter.charCodeAt(0)}`);
  const [, size, format] = NUMBERS[type];
  return { type, value: reader.bytes[`read${format}`](reader.skip(size)) };
}

/** Reads entries up to the reader's end. Of two with one name, the first counts. */
export function readEntries(reader: ByteReader, depth = 1): FieldTable {
  const table: FieldTable = new Map();
  while (!reader.isAtEnd) {
    const name = reader.shortString();
    const field = readField(reader, depth);
    if (!table.has(name)) table.set(name, field);
  }
  return table;
}

export function readTable(reader: ByteReader): FieldTable {
  return readEntries(reader.sized());
}

const OTHER_LETTERS = {
  longstr: "S",
  binary: "x",
  bool: "t",
  long: "l",
  timestamp: "T",
  decimal: "D",
  void: "V",
  table: "F",
  array: "A",
} as const;

function writeField(writer: ByteWriter, field: Field): void {
  const letter = OTHER_LETTERS[field.type as keyof typeof OTHER_LETTERS] ?? NUMBERS[field.type as NumberType][0];
  writer.octet(letter.charCodeAt(0));
  switch (field.type) {
    case "longstr":
    case "binary":
      writer.longString(field.value);
      break;
    case "bool":
      writer.octet(Number(field.value));
      break;
    case "long":
    case "timestamp": {
      const at = writer.extend(8);
      writer.bytes.writeBigUInt64BE(BigInt.asUintN(64, field.value), at);
      break;
    }
    case "decimal":
      writer.octet(field.value.scale);
      writer.long(field.value.digits >>> 0);
      break;
    case "void":
      break;
    case "table":
      writeTable(writer, field.value);
      break;
    case "array": {
      const lengthAt = writer.beginSized();
      for (const item of field.value) writeField(writer, item);
      writer.endSized(lengthAt);
      break;
    }
    default: {
      const [, size, format] = NUMBERS[field.type];
      const at = writer.extend(size);
      writer.bytes[`write${format}`](field.value, at);
    }
  }
}

export function writeTable(writer: ByteWriter, table: FieldTable): void {
  const lengthAt = writer.beginSized();
  for (const [name, field] of table) {
    writer.shortString(name);
    writeField(writer, field);
  }
  writer.endSized(lengthAt);
}

/** A table as it is stored: its wire form in base64, so that it keeps its types. */
export function packTable(table: FieldTable): string {
  if (table.size === 0) return "";
  const writer = new ByteWriter();
  writeTable(writer, table);
  return writer.take().toString("base64");
}

export function unpackTable(packed: string): FieldTable {
  return packed === "" ? new Map() : readTable(new ByteReader(Buffer.from(packed, "base64")));
}
