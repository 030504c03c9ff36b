// The arguments of queues, exchanges and bindings as the HTTP API has them. What it returns can be declared again unchanged.
import { isUtf8 } from "node:buffer";
import { type Tag, taggedOf } from "../../contract/amqp-arguments.ts";
import type { Field, FieldTable } from "./field-table.ts";
import { fieldFromJson, fieldToText } from "./field-values.ts";

const READERS: Record<Tag, (text: string) => Field> = {
  "@long": (text) => ({ type: "long", value: BigInt(text) }),
  "@double": (text) => ({ type: "double", value: Number(text) }),
  "@decimal": (text) => ({
    type: "decimal",
    value: { scale: text.split(".")[1]?.length ?? 0, digits: Number(text.replace(".", "")) },
  }),
  "@timestamp": (text) => ({ type: "timestamp", value: BigInt(text) }),
  "@bytes": (text) => ({ type: "longstr", value: Buffer.from(text, "base64") }),
};

function toJson(field: Field): unknown {
  const tagged = (tag: Tag, text = fieldToText(field)): object => ({ [tag]: text });
  switch (field.type) {
    case "long":
      return Number.isSafeInteger(Number(field.value)) ? Number(field.value) : tagged("@long");
    case "float":
    case "double":
      // JSON does not tell 1.0 from 1, and a headers exchange does.
      return Number.isFinite(field.value) && !Number.isInteger(field.value) ? field.value : tagged("@double");
    case "decimal":
      return tagged("@decimal");
    case "timestamp":
      return tagged("@timestamp", String(field.value));
    case "longstr":
    case "binary":
      return isUtf8(field.value) ? field.value.toString() : tagged("@bytes");
    case "array":
      return field.value.map(toJson);
    case "table":
      return argumentsToJson(field.value);
    default:
      return field.value;
  }
}

export function argumentsToJson(table: FieldTable): Record<string, unknown> {
  return Object.fromEntries([...table].map(([name, field]) => [name, toJson(field)]));
}

function fromJson(value: unknown): Field {
  const [tag, text] = taggedOf(value) ?? [];
  if (tag) return READERS[tag](String(text));
  if (Array.isArray(value)) return { type: "array", value: value.map(fromJson) };
  return typeof value === "object" && value !== null
    ? { type: "table", value: argumentsFromJson(value) }
    : fieldFromJson(value);
}

/** Takes what `Arguments` has checked. */
export function argumentsFromJson(values: object): FieldTable {
  return new Map(Object.entries(values).map(([name, value]) => [name, fromJson(value)]));
}
