import { z } from "zod";

export interface Setting {
  /** The flag without its dashes. The variable is GLASSMQ_ and the same words in capitals. */
  name: string;
  /** How the value is shown in the help. A switch has none. */
  value?: string;
  help: string;
  default?: string;
  schema: z.ZodType;
}

export const text = z.string();
export const onOrOff = z.stringbool({ error: "must be true or false" });

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
}
