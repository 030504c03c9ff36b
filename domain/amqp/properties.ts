import { ByteReader } from "./byte-reader.ts";
import { ByteWriter } from "./byte-writer.ts";
import { type FieldTable, readTable, writeTable } from "./field-table.ts";
import { Refusal } from "./refusal.ts";

/** A message's properties in their wire order. A flag word says which are there, from its highest bit down. */
const TYPES = {
  contentType: "shortstr",
  contentEncoding: "shortstr",
  headers: "table",
  deliveryMode: "octet",
  priority: "octet",
  correlationId: "shortstr",
  replyTo: "shortstr",
  expiration: "shortstr",
  messageId: "shortstr",
  timestamp: "longlong",
  type: "shortstr",
  userId: "shortstr",
  appId: "shortstr",
  clusterId: "shortstr",
} as const;

interface ValueOfType {
  shortstr: string;
  table: FieldTable;
  octet: number;
  longlong: bigint;
}

type PropertyName = keyof typeof TYPES;
type Value = ValueOfType[keyof ValueOfType];

export type Properties = { [Name in PropertyName]?: ValueOfType[(typeof TYPES)[Name]] };

const NAMES = Object.keys(TYPES) as PropertyName[];
const FIRST_FLAG = 0x8000;
const UNUSED_FLAGS = 0x3;
const NO_PROPERTIES = Buffer.alloc(2);

function readValue(reader: ByteReader, name: PropertyName): Value {
  const type = TYPES[name];
  if (type === "shortstr") return reader.shortString();
  if (type === "octet") return reader.octet();
  return type === "table" ? readTable(reader) : reader.bytes.readBigUInt64BE(reader.skip(8));
}

function writeValue(writer: ByteWriter, value: Value): void {
  if (typeof value === "string") writer.shortString(value);
  else if (typeof value === "number") writer.octet(value);
  else if (typeof value === "object") writeTable(writer, value);
  else {
    const at = writer.extend(8);
    writer.bytes.writeBigUInt64BE(value, at);
  }
}

export function decodeProperties(bytes: Buffer): Properties {
  const reader = new ByteReader(bytes);
  const flags = reader.short();
  if (flags & UNUSED_FLAGS) throw new Refusal("FRAME_ERROR", "the content header names properties that do not exist");
  const properties: Record<string, Value> = {};
  for (let index = 0; index < NAMES.length; index++) {
    const name = NAMES[index] as PropertyName;
    if (flags & (FIRST_FLAG >> index)) properties[name] = readValue(reader, name);
  }
  reader.expectEnd();
  return properties;
}

/** How many of the bytes are the headers'. It decodes nothing. */
export function headersLength(bytes: Buffer): number {
  const reader = new ByteReader(bytes);
  const flags = reader.short();
  const has = (name: PropertyName): boolean => (flags & (FIRST_FLAG >> NAMES.indexOf(name))) !== 0;
  if (has("contentType")) reader.skip(reader.octet());
  if (has("contentEncoding")) reader.skip(reader.octet());
  return has("headers") ? reader.long() : 0;
}

/** Replaces the properties that `changes` names, and removes those that it sets to undefined. The rest keep their bytes. */
export function changeProperties(bytes: Buffer, changes: Properties): Buffer {
  const reader = new ByteReader(bytes);
  const writer = new ByteWriter();
  const oldFlags = reader.short();
  let flags = 0;
  writer.extend(2);
  for (const [index, name] of NAMES.entries()) {
    const flag = FIRST_FLAG >> index;
    const [start, before] = [reader.offset, writer.length];
    if (oldFlags & flag) readValue(reader, name);
    const value = changes[name];
    if (value !== undefined) writeValue(writer, value);
    else if (!(name in changes)) writer.raw(bytes, start, reader.offset);
    if (writer.length > before) flags |= flag;
  }
  writer.bytes.writeUInt16BE(flags, 0);
  return writer.take();
}

export function encodeProperties(properties: Properties): Buffer {
  return changeProperties(NO_PROPERTIES, properties);
}
