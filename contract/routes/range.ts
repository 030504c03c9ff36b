import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { queryInteger, TimeInput } from "../values.ts";

export const rangeFields = {
  from: TimeInput.optional(),
  to: TimeInput.optional().describe("Excluded. Now unless given."),
  lastMs: queryInteger(1, LIMITS.delayMs).optional().describe("Instead of `from`: this long before `to`."),
};
export const Range = z.strictObject(rangeFields);
export type Range = z.output<typeof Range>;
