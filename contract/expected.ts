import { z } from "zod";

const DESCRIPTION =
  "What the caller last read in some fields. If one has changed since, nothing is saved. Null refuses if it exists at all.";

export type Expected = Record<string, unknown> | null | undefined;

/** The optional `expected` field of a PUT, which may name the fields of `shape`. */
export function expecting(shape: z.ZodRawShape): {
  expected: z.ZodOptional<z.ZodNullable<z.ZodType<Record<string, unknown>, Record<string, unknown>>>>;
} {
  const fields = z.strictObject(Object.fromEntries(Object.keys(shape).map((field) => [field, z.unknown().optional()])));
  return { expected: fields.nullish().describe(DESCRIPTION) };
}
