import { isUtf8 } from "node:buffer";
import type { Field, FieldTable } from "./field-table.ts";

const INTEGER_TYPES = new Set(["byte", "unsignedbyte", "short", "unsignedshort", "signedint", "unsignedint", "long"]);

export function textField(text: string): Field {
  return { type: "longstr", value: Buffer.from(text) };
}

export function longField(value: number): Field {
  return { type: "long", value: BigInt(value) };
}

export function textOf(field: Field | undefined): string | undefined {
  return field?.type === "longstr" ? field.value.toString() : undefined;
}

/** The value of an integer of any width. */
export function integerOf(field: Field | undefined): number | undefined {
  return field && INTEGER_TYPES.has(field.type) ? Number(field.value) : undefined;
}

/** Equal for equal values, whatever the width of an integer or the order of a table. 1, 1.0 and "1" all differ. */
export function comparable(field: Field): string {
  switch (field.type) {
    case "longstr":
    case "binary":
      return `s${field.value.length}:${field.value.toString("latin1")}`;
    case "float":
    case "double":
      return `f${field.value}`;
    case "decimal":
      return `d${field.value.digits}e${field.value.scale}`;
    case "array":
      return `[${field.value.map(comparable)}]`;
    case "table":
      return `{${[...field.value].map(([name, item]) => `${name.length}:${name}${comparable(item)}`).sort()}}`;
    default:
      return String(field.value);
  }
}

function decimalText({ scale, digits }: { scale: number; digits: number }): string {
  const padded = String(Math.abs(digits)).padStart(scale + 1, "0");
  const point = padded.length - scale;
  return `${digits < 0 ? "-" : ""}${padded.slice(0, point)}${scale > 0 ? "." : ""}${padded.slice(point)}`;
}

/** Bytes that are not text become base64, a time ISO 8601, and a number that JSON would round becomes its digits. */
function fieldToJson(field: Field): unknown {
  switch (field.type) {
    case "longstr":
    case "binary":
      return field.value.toString(isUtf8(field.value) ? "utf8" : "base64");
    case "long":
      return Number.isSafeInteger(Number(field.value)) ? Number(field.value) : String(field.value);
    case "timestamp":
      return new Date(Number(field.value) * 1000).toJSON() ?? String(field.value);
    case "decimal":
      return decimalText(field.value);
    case "array":
      return field.value.map(fieldToJson);
    case "table":
      return Object.fromEntries([...field.value].map(([name, item]) => [name, fieldToJson(item)]));
    default:
      return field.value;
  }
}

/** As HTTP consumers and the console see it: a string is itself, and a table or an array is JSON. */
export function fieldToText(field: Field): string {
  const value = fieldToJson(field);
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function fieldFromJson(value: unknown): Field {
  if (typeof value === "string") return textField(value);
  if (typeof value === "boolean") return { type: "bool", value };
  if (typeof value === "number") return Number.isSafeInteger(value) ? longField(value) : { type: "double", value };
  if (Array.isArray(value)) return { type: "array", value: value.map(fieldFromJson) };
  return value == null ? { type: "void", value: null } : { type: "table", value: tableFromJson(value) };
}

export function tableFromJson(values: object): FieldTable {
  return new Map(Object.entries(values).map(([name, value]) => [name, fieldFromJson(value)]));
}
