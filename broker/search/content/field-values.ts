import { isBodyField, PLAIN_FIELDS } from "../../../contract/fields.ts";
import type { MessageHead } from "../../../domain/message.ts";
import { MOST_LEVELS, parseBody } from "./json-body.ts";
import { plainNumber } from "./numbers.ts";

export type Scalar = string | number | bigint | boolean | null;

/** The body is needed only for a field in it. */
export type Content = Pick<MessageHead, "fields"> & { body?: string | Buffer };

/** A path goes through every item of a list, or through the one that a number picks. A name may itself hold dots. */
function collect(value: unknown, steps: readonly string[], depth: number, found: Scalar[]): void {
  if (typeof value !== "object" || value === null) {
    if (steps.length === 0) found.push(value as Scalar);
    return;
  }
  if (depth > MOST_LEVELS) return;
  if (Array.isArray(value)) for (const item of value) collect(item, steps, depth + 1, found);
  let name = "";
  for (const [index, step] of steps.entries()) {
    name += index > 0 ? `.${step}` : step;
    if (Object.prototype.propertyIsEnumerable.call(value, name))
      collect((value as Record<string, unknown>)[name], steps.slice(index + 1), depth + 1, found);
  }
}

/** Returns a way to read the values at any field of a message. It parses the body at most once. */
export function fieldReader({ fields, body }: Content): (field: string) => Scalar[] {
  let data: unknown;
  return (field) => {
    const found: Scalar[] = [];
    const [, ...steps] = field.split(".");
    if (isBodyField(field)) data ??= parseBody(body ?? "");
    if (isBodyField(field)) collect(data, steps, 0, found);
    else if (steps.length > 0) collect(fields?.headers ?? {}, steps, 0, found);
    else found.push(...PLAIN_FIELDS.flatMap((name) => (name === field ? (fields?.[name] ?? []) : [])));
    return found;
  };
}

/** The text that was typed, and the usual ways to write it if it is a number such as 12.50 or 1e-7. */
export function spellingsOf(typed: string): string[] {
  const plain = plainNumber(typed);
  if (plain === undefined) return [typed];
  const rounded = String(Number(typed));
  const mayRound = /[.e]/i.test(typed) || plainNumber(rounded) === plain;
  return [...new Set([typed, plain, ...(mayRound ? [rounded] : [])])];
}

/** A string must be the same text, and a number the same number. */
export function hasValue(message: Content, field: string, typed: string): boolean {
  const spellings = spellingsOf(typed);
  return fieldReader(message)(field).some((value) => {
    if (typeof value === "string") return value === typed;
    return typeof value === "bigint" ? String(value) === plainNumber(typed) : spellings.includes(String(value));
  });
}
