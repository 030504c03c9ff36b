import { z } from "zod";
import { Id, Time } from "../values.ts";
import { ReleaseMarker } from "./figures.ts";
import { RisenError } from "./reasons.ts";

/** A time in which one group failed more than usual. Rates are shares of attempts. */
export const Episode = z.object({
  id: Id,
  topic: z.string(),
  group: z.string(),
  startedAt: Time,
  endedAt: Time.nullable().describe("Null while it goes on."),
  recoveredAt: Time.nullable().describe("Null also if it ended as work stopped, or as other trouble took over."),
  failureRate: z.number().describe("Over the whole episode."),
  failureRateBefore: z.number().nullable().describe("Null if the rate was high from the start."),
  peak: z.object({ at: Time, failureRate: z.number() }),
  failures: z.number(),
  dead: z.number().describe("Deliveries that died in it."),
  causes: z.array(RisenError).describe("Those that rose, the one that added the most failures first."),
  release: ReleaseMarker.nullable().describe("One marked shortly before it began."),
  version: z.string().nullable().describe("The consumer version to blame."),
  fixedBy: ReleaseMarker.nullable().describe("A release marked shortly before it recovered."),
});
export type Episode = z.output<typeof Episode>;
