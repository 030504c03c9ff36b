import { z } from "zod";
import { FreeName } from "../amqp.ts";
import { LIMITS } from "../limits.ts";
import { Key, list, Name, Time, TimeInput } from "../values.ts";
import { Cause } from "./errors.ts";
import { ReleaseMarker, VersionFigures } from "./figures.ts";
import { Reason, RisenError } from "./reasons.ts";

export const VERDICTS = ["healthy", "regressed", "unknown"] as const;
export type Verdict = (typeof VERDICTS)[number];

export const NewRelease = z.strictObject({
  name: Key.refine((name) => name.trim() !== "", "must not be empty"),
  at: TimeInput.nullish().describe("Now unless given. At most 5 minutes ahead."),
  topics: list(Name, 0, LIMITS.batch).nullish().describe("All that your access covers unless given."),
  groups: list(FreeName, 0, LIMITS.batch).nullish().describe("Only the groups of these names. All unless given."),
});
export type NewRelease = z.output<typeof NewRelease>;

export const ReleaseSide = z.object({
  attempts: z.number().describe("Those that ended."),
  failed: z.number(),
  failureRate: z.number(),
  retryRate: z.number(),
  backlog: z.number().describe("At the end of this side."),
  p99Ms: z.number().nullable(),
});
export type ReleaseSide = z.output<typeof ReleaseSide>;

export const ReleaseGroup = z.object({
  topic: z.string(),
  group: z.string(),
  verdict: z.enum(VERDICTS),
  reasons: z.array(Reason).describe("Why it is regressed or unknown."),
  deleted: z.boolean().describe("The group has been deleted since."),
  endedAt: Time.nullable().describe("The next release of the group, if that ended this one's watch."),
  before: ReleaseSide,
  after: ReleaseSide,
  newErrors: z.array(Cause.extend({ failures: z.number(), firstSeenAt: Time })),
  risenErrors: z.array(RisenError).describe("Unless it is healthy: the causes that became more common, new or not."),
  versions: z.array(VersionFigures).describe("After the release."),
});
export type ReleaseGroup = z.output<typeof ReleaseGroup>;

export const ReleaseSummary = ReleaseMarker.extend({
  topics: z.array(z.string()).nullable().describe("Null for all."),
  groupNames: z.array(z.string()).nullable().describe("The `groups` that it was marked with; null for all."),
  by: z.string(),
  markedAt: Time.nullable().describe("When the marker was made, which may be later than `at`."),
  verdict: z.enum(VERDICTS),
  settled: z.boolean().describe("The time after it is over, so the figures are final."),
  watchedUntil: Time,
  regressed: z.array(z.object({ topic: z.string(), group: z.string() })),
});
export type ReleaseSummary = z.output<typeof ReleaseSummary>;

export const Release = ReleaseSummary.extend({
  groups: z.array(ReleaseGroup).describe("The regressed ones first."),
  moreGroups: z.number().describe("How many `limit` left out."),
});
export type Release = z.output<typeof Release>;
