import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { isLinkHeader } from "./links.ts";
import { breaks } from "./refusals.ts";

const encoder = new TextEncoder();

export function utf8Length(text: string): number {
  return encoder.encode(text).length;
}

export const HALF_SURROGATE = "holds half a surrogate pair, which is not text; send bytes as dataBase64";

/** Encoding is slow, and the length alone settles it for nearly every text. */
export function fitsIn(maxBytes: number, value: string): boolean {
  return value.length * 3 <= maxBytes || (value.length <= maxBytes && utf8Length(value) <= maxBytes);
}

/** Text of at most `maxBytes` in UTF-8. */
export function text(maxBytes: number): z.ZodString {
  return z
    .string()
    .refine((value) => value.isWellFormed(), "holds half a surrogate pair, which is not text")
    .refine(
      (value) => fitsIn(maxBytes, value),
      breaks("max_bytes", `is over the limit of ${maxBytes} bytes`, { max: maxBytes }),
    );
}

export function integer(min: number, max: number): z.ZodNumber {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.number({ error }).int({ error, abort: true }).min(min, error).max(max, error);
}

const NAME_PATTERN = new RegExp(`^[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}_.:-]{0,${LIMITS.nameLength - 1}}$`, "u");

export const Name = z
  .string()
  .refine(
    (value) => NAME_PATTERN.test(value),
    breaks("name", `must be 1 to ${LIMITS.nameLength} letters, digits or _ - . : and start with a letter or digit`),
  );

export const Key = text(LIMITS.keyBytes);

/** A key outside a publish. A whole number stands for its digits; any other has lost its source text in parsing. */
export const KeyInput = z.preprocess(
  (value) => (Number.isSafeInteger(value) ? String(value) : value),
  Key,
) as z.ZodType<string, string | number>;

export const Id = z
  .string({ error: 'must be an id in a string, such as "41"' })
  .refine((value) => /^\d{1,19}$/.test(value) && BigInt(value) < 2n ** 63n, "must be a decimal id below 2^63");

/** A time as it comes back: ISO 8601 in UTC, with milliseconds. */
export const Time = z.string().meta({ format: "date-time" });

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function isoTimeOrNull(epochMs: number | null | undefined): string | null {
  return epochMs == null ? null : isoTime(epochMs);
}

const LAST_TIME_MS = Date.UTC(9999, 11, 31);
// In a query string, the + of an offset arrives as a space unless it was escaped.
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)(Z|[+ -]\d\d(?::?\d\d)?)?)?$/i;

/** Returns epoch milliseconds, or what is wrong with the value. */
function readTime(value: string | number): number | string {
  if (typeof value === "number" || /^\d+$/.test(value)) {
    const epochMs = Math.ceil(Number(value));
    if (epochMs < 1e11) return "looks like seconds; send epoch milliseconds, or ISO 8601 with an offset";
    return epochMs > LAST_TIME_MS ? "is too large for epoch milliseconds" : epochMs;
  }
  const [, day, clock, zone] = ISO_TIME.exec(value) ?? [];
  if (!day) return "must be ISO 8601 with an offset, such as 2030-01-31T09:00:00Z, or epoch milliseconds";
  if (!clock || !zone) return "has no time zone; give a time of day that ends in Z or an offset such as +08:00";
  const digits = zone.slice(1).replace(":", "").padEnd(4, "0");
  const offset = /z/i.test(zone) ? "Z" : `${zone[0] === "-" ? "-" : "+"}${digits.slice(0, 2)}:${digits.slice(2)}`;
  const epochMs = Date.parse(`${day}T${clock.replace(",", ".")}${offset}`);
  // Date.parse turns February 30 into March 2.
  return Number.isNaN(epochMs) || !isoTime(Date.parse(day)).startsWith(day) ? "is not a real date and time" : epochMs;
}

/** Reads one of `words`, or else a time as epoch milliseconds. */
export function wordOrTime<const Word extends string>(...words: Word[]): z.ZodType<Word | number, string | number> {
  return z.union([z.string(), z.number()], { error: "must be a time" }).transform((value, context) => {
    const word = words.find((candidate) => candidate === value);
    if (word) return word;
    const time = readTime(value);
    if (typeof time === "number") return time;
    const choices = words.length > 0 ? ` (it may also be ${words.join(" or ")})` : "";
    context.addIssue({ code: "custom", message: time + choices });
    return z.NEVER;
  });
}

/** A time as it goes in, read as epoch milliseconds. */
export const TimeInput: z.ZodType<number, string | number> = wordOrTime<never>();

/** A whole number in a query string. */
export function queryInteger(min: number, max: number): z.ZodType<number, string | number> {
  return z
    .union([z.string(), z.number()])
    .transform((value) => (/^\d+$/.test(String(value)) ? Number(value) : Number.NaN))
    .pipe(integer(min, max));
}

export const QueryBoolean: z.ZodType<boolean, boolean | "true" | "false"> = z
  .union([z.boolean(), z.enum(["true", "false"])], { error: "must be true or false" })
  .transform((value) => value === true || value === "true");

/** The query fields of every list. */
export const pageFields = {
  limit: queryInteger(1, LIMITS.maxPage).default(LIMITS.defaultPage),
  cursor: text(2048).optional(),
};

/** The query fields of a list whose cursor is an id. */
export const idPageFields = { limit: pageFields.limit, cursor: Id.optional() };

export const NextCursor = z.string().nullable();

export const IdParams = z.object({ id: Id });

export const Deleted = z.object({ deleted: z.literal(true) });

/** An array whose length is checked before its items, so that an oversized one is refused quickly. */
export function list<Item extends z.ZodType>(
  item: Item,
  min: number,
  max: number,
): z.ZodType<z.output<Item>[], z.input<Item>[]> {
  const checkLength = (value: unknown, context: z.RefinementCtx): unknown => {
    if (Array.isArray(value) && value.length > max) {
      context.addIssue({
        code: "custom",
        ...breaks("max_entries", `has ${value.length} entries, over the limit of ${max}`, { max }),
      });
    }
    return value;
  };
  const items = z.array(item).min(min, `needs at least ${min} entry`).max(max);
  return z.preprocess(checkLength, items) as z.ZodType<z.output<Item>[], z.input<Item>[]>;
}

export function headersFault(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return "must map strings to strings";
  let count = 0;
  let all = "";
  for (const name of Object.keys(value)) {
    const content: unknown = value[name as keyof object];
    if (typeof content !== "string")
      return `must map strings to strings; put the value of "${name.slice(0, 64)}" in quotes`;
    if (!name.isWellFormed() || !content.isWellFormed()) return "holds half a surrogate pair, which is not text";
    if (isLinkHeader(name, content)) continue;
    if (++count > LIMITS.headerCount) return `is over the limit of ${LIMITS.headerCount} entries`;
    all += name + content;
  }
  return fitsIn(LIMITS.headerBytes, all) ? undefined : `is over the limit of ${LIMITS.headerBytes} bytes`;
}

/** Checked in place, since `z.record` would drop a header named `__proto__`. */
export const Headers = z
  .any()
  .superRefine((value, context) => {
    const message = headersFault(value);
    if (message) context.addIssue({ code: "custom", message });
  })
  .meta({ type: "object", additionalProperties: { type: "string" } }) as z.ZodType<
  Record<string, string>,
  Record<string, string>
>;
