import { z } from "zod";
import { Key } from "./values.ts";

const Base64 = z.base64();

/** Whether the text has the form, and its digits are the same after `wrap` has cut them to an integer's width. */
function fits(text: string, form: RegExp, wrap: (value: bigint) => bigint): boolean {
  if (!form.test(text)) return false;
  const digits = BigInt(text.replace(".", ""));
  return wrap(digits) === digits;
}

/** What JSON has no form for is an object with one of these names and a text, such as `{"@long": "9007199254740993"}`. */
const TAGS = {
  "@long": ["a 64-bit integer", (text) => fits(text, /^-?\d{1,19}$/, (value) => BigInt.asIntN(64, value))],
  "@double": ["a number", (text) => /^(?:-?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|Infinity)|NaN)$/.test(text)],
  "@decimal": [
    "a number whose digits fit 32 bits",
    (text) => fits(text, /^-?\d{1,10}(?:\.\d{1,255})?$/, (value) => BigInt.asIntN(32, value)),
  ],
  "@timestamp": ["seconds since 1970", (text) => fits(text, /^\d{1,20}$/, (value) => BigInt.asUintN(64, value))],
  "@bytes": ["base64", (text) => Base64.safeParse(text).success],
} satisfies Record<string, [meaning: string, isValid: (text: string) => boolean]>;

export type Tag = keyof typeof TAGS;

/** The tag and the text of such an object. */
export function taggedOf(value: unknown): [tag: Tag, text: unknown] | undefined {
  const [entry, other] = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entry && !other && Object.hasOwn(TAGS, entry[0]) ? (entry as [Tag, unknown]) : undefined;
}

function faultOf(value: unknown): string | undefined {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 63)
    return 'must have no integer over 2^53, as JSON rounds those: write {"@long": "DIGITS"}';
  const [tag, text] = taggedOf(value) ?? [];
  if (!tag) return typeof value === "object" && value !== null ? firstFault(value) : undefined;
  const [meaning, isValid] = TAGS[tag];
  return typeof text === "string" && isValid(text) ? undefined : `must give "${tag}" ${meaning}, in quotes`;
}

function firstFault(table: object): string | undefined {
  if (Object.keys(table).some((name) => !Key.safeParse(name).success)) return "must have names of up to 255 bytes";
  return Object.values(table).map(faultOf).find(Boolean);
}

/** Checked in place, since `z.record` would drop a name such as `__proto__`. */
export const JsonObject = z
  .any()
  .refine(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    "must be an object",
  ) as z.ZodType<Record<string, unknown>, Record<string, unknown>>;

/** An AMQP field table, as JSON. */
export const Arguments = JsonObject.superRefine((table, context) => {
  const message = firstFault(table ?? {});
  if (message) context.addIssue({ code: "custom", message });
}).meta({ type: "object" });
