import { LIMITS } from "./limits.ts";
import type { NewMessage } from "./messages.ts";
import { fitsIn, headersFault } from "./values.ts";

const isText = (value: unknown): value is string => typeof value === "string" && value.isWellFormed();

function isPlainField(field: string, value: unknown): boolean {
  switch (field) {
    case "data":
      return isText(value);
    case "headers":
      return headersFault(value) === undefined;
    case "priority":
      return Number.isInteger(value) && Number(value) >= 0 && Number(value) <= LIMITS.priority;
    case "key":
    case "routingKey":
    case "contentType":
    case "orderKey":
    case "dedupKey":
    case "fairKey":
      return isText(value) && fitsIn(LIMITS.keyBytes, value);
    default:
      return false;
  }
}

function isPlain(message: unknown): boolean {
  const fields = message as Record<string, unknown> | null;
  if (typeof fields?.data !== "string") return false;
  for (const field in fields) if (!isPlainField(field, fields[field])) return false;
  return true;
}

/**
 * Whether these are a valid batch with only the usual fields. `NewMessage` would return the same fields, and
 * takes far longer. All others are for it to judge.
 */
export function arePlain(messages: unknown[]): messages is NewMessage[] {
  return messages.length > 0 && messages.length <= LIMITS.batch && messages.every(isPlain);
}
