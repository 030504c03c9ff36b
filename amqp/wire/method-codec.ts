import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import type { ByteWriter } from "../../domain/amqp/byte-writer.ts";
import { type FieldTable, readTable, writeTable } from "../../domain/amqp/field-table.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { type FieldsOf, type FieldType, METHODS, type Method, type MethodName } from "./methods.ts";

interface Layout {
  name: MethodName;
  /** The class id and the method id as one 32-bit number. */
  id: number;
  /** Bits that follow each other share an octet, so each has a mask. */
  fields: { field: string; type: FieldType; mask: number }[];
}

function layoutOf(name: MethodName): Layout {
  const [classId, methodId, types] = METHODS[name];
  let mask = 0;
  const fields = Object.entries<FieldType>(types).map(([field, type]) => {
    mask = type === "bit" ? mask << 1 || 1 : 0;
    return { field, type, mask };
  });
  return { name, id: (classId << 16) | methodId, fields };
}

const LAYOUTS = (Object.keys(METHODS) as MethodName[]).map(layoutOf);
const BY_ID = new Map(LAYOUTS.map((layout) => [layout.id, layout]));
const BY_NAME = new Map(LAYOUTS.map((layout) => [layout.name, layout]));

function readValue(reader: ByteReader, type: Exclude<FieldType, "bit">): unknown {
  switch (type) {
    case "name":
      return reader.name();
    case "short":
      return reader.short();
    case "longlong":
      return reader.longLong();
    case "octet":
      return reader.octet();
    case "long":
      return reader.long();
    case "shortstr":
      return reader.shortString();
    case "longstr":
      return reader.longString();
    case "table":
      return readTable(reader);
  }
}

/** Reads the whole payload of a method frame. */
export function readMethod(reader: ByteReader): Method {
  const id = reader.long();
  const layout = BY_ID.get(id);
  if (!layout) throw new Refusal("COMMAND_INVALID", `AMQP 0-9-1 has no method ${id & 0xffff} in class ${id >>> 16}`);
  const method: Record<string, unknown> = { name: layout.name };
  let bits = 0;
  for (const { field, type, mask } of layout.fields) {
    if (mask === 1) bits = reader.octet();
    method[field] = type === "bit" ? (bits & mask) !== 0 : readValue(reader, type);
  }
  reader.expectEnd();
  return method as Method;
}

function writeValue(writer: ByteWriter, type: Exclude<FieldType, "bit">, value: unknown): void {
  if (type === "name" || type === "shortstr") writer.shortString((value as string | undefined) ?? "");
  else if (type === "longlong") writer.longLong((value as number | undefined) ?? 0);
  else if (type === "longstr") writer.longString((value as Buffer | undefined) ?? Buffer.alloc(0));
  else if (type === "table") writeTable(writer, (value as FieldTable | undefined) ?? new Map());
  else writer[type]((value as number | undefined) ?? 0);
}

/** A field that is left out is zero, false or empty. */
export function writeMethod<Name extends MethodName>(
  writer: ByteWriter,
  name: Name,
  values: Partial<FieldsOf<Name>>,
): void {
  const layout = BY_NAME.get(name) as Layout;
  writer.long(layout.id);
  let bits = 0;
  for (const { field, type, mask } of layout.fields) {
    const value = (values as Record<string, unknown>)[field];
    if (type !== "bit") writeValue(writer, type, value);
    else {
      if (mask === 1) writer.extend(1);
      bits = (mask === 1 ? 0 : bits) | (value ? mask : 0);
      writer.bytes[writer.length - 1] = bits;
    }
  }
}
