import { z } from "zod";
import { Time } from "../values.ts";
import { Cause } from "./errors.ts";
import { REASON_KINDS } from "./reason-texts.ts";

const Figure = z.number().optional();

/** Why a group is not healthy. It has the figures that its sentence uses. */
export const Reason = z.object({
  kind: z.enum(REASON_KINDS),
  verdict: z.enum(["regressed", "unknown"]),
  text: z.string().describe("The reason as an English sentence."),
  since: Time,
  until: Time.nullable().describe("Null unless the trouble was seen to end."),
  error: Cause.nullable(),
  rate: Figure.describe("0 to 1."),
  rateBefore: Figure,
  count: Figure,
  waiting: Figure.describe("Pending and processing deliveries."),
  waitingBefore: Figure,
  ms: Figure,
  msBefore: Figure,
  inPerSecond: Figure,
  inPerSecondBefore: Figure,
  outPerSecond: Figure,
});
export type Reason = z.output<typeof Reason>;

export const RisenError = Cause.extend({
  failures: z.number(),
  rate: z.number().describe("The share of attempts that failed with it."),
  rateBefore: z.number().nullable().describe("Null with nothing to compare with."),
});
export type RisenError = z.output<typeof RisenError>;
