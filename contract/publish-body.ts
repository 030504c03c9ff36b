import { visit } from "jsonc-parser";
import { parseJson, tooDeep } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { NewMessage, NewMessages } from "./messages.ts";
import { arePlain } from "./plain-messages.ts";
import { validate } from "./validate.ts";

type Fields = Record<string, unknown>;

const SOURCE_FIELDS = ["data", "key", "orderKey", "dedupKey", "fairKey"];

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether parsing may have changed the field: `1.0` becomes 1, long numbers are rounded, keys are reordered. */
function needsSource(message: Fields, field: string): boolean {
  const value = message[field];
  return field === "data" ? value != null && typeof value !== "string" : typeof value === "number";
}

function needsAnySource(message: unknown): boolean {
  return isObject(message) && SOURCE_FIELDS.some((field) => needsSource(message, field));
}

/** The source text of each message's fields. As in JSON.parse, the last of two equal names wins. */
function fieldSources(source: string, isBatch: boolean): Map<string, string>[] {
  const messageDepth = isBatch ? 3 : 1;
  let found: Map<string, string>[] = [];
  let depth = 0;
  let field = "";
  let start = 0;
  const begin = (offset: number): void => {
    if (depth === messageDepth) start = offset;
    if (++depth > LIMITS.jsonDepth) throw tooDeep();
    if (depth === messageDepth - 1) found = [];
    if (depth === messageDepth) found.push(new Map());
  };
  const end = (offset: number): void => {
    if (--depth === messageDepth) found.at(-1)?.set(field, source.slice(start, offset + 1));
  };
  visit(source, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onObjectProperty: (name) => {
      if (depth === messageDepth) field = name;
    },
    onLiteralValue: (_, offset, length) => {
      if (depth === messageDepth) found.at(-1)?.set(field, source.slice(offset, offset + length));
    },
  });
  return found;
}

function restoreSources(source: string, body: unknown, messages: Fields[], isBatch: boolean): void {
  // Most programs write JSON as JavaScript does. Then parsing has lost nothing, and the slow scan can be left out.
  const sources = JSON.stringify(body) === source ? undefined : fieldSources(source, isBatch);
  for (const [index, message] of messages.entries()) {
    if (needsSource(message, "data")) message.contentType ??= "application/json";
    for (const field of SOURCE_FIELDS)
      if (needsSource(message, field)) message[field] = sources?.[index]?.get(field) ?? JSON.stringify(message[field]);
  }
}

/** Reads one message or a batch. Afterwards every `data` is a string, exactly as it was sent. */
export function readPublishBody(source: string): { messages: NewMessage[] } {
  const body = parseJson(source);
  const isBatch = isObject(body) && body.messages != null;
  const messages = isBatch ? body.messages : [body];
  if (
    Array.isArray(messages) &&
    messages.length <= LIMITS.batch &&
    messages.some(needsAnySource) &&
    messages.every(isObject)
  ) {
    if (isBatch) validate(NewMessages, { ...body, messages: [{ data: "" }] }, "body");
    restoreSources(source, body, messages, isBatch);
  }
  if (Array.isArray(messages) && arePlain(messages) && (!isBatch || Object.keys(body).length === 1))
    return { messages };
  if (isBatch) return validate(NewMessages, body, "body");
  if (isObject(body) && body.messages === null) delete body.messages;
  return { messages: [validate(NewMessage, body, "body")] };
}
