import { z } from "zod";
import { Counts } from "../groups.ts";
import { Trouble } from "../health.ts";
import { Id, Time } from "../values.ts";
import { Cause } from "./errors.ts";
import { Reason } from "./reasons.ts";

const Share = z.number().describe("0 to 1.");

export const ReleaseMarker = z.object({ id: Id, name: z.string(), at: Time });
export type ReleaseMarker = z.output<typeof ReleaseMarker>;

/** The present state of a group, or the sum for a topic. */
export const Figures = z.object({
  counts: Counts,
  backlog: z.number().describe("Pending and retrying."),
  oldestPendingMs: z.number(),
  inPerSecond: z.number().describe("New deliveries, over the last minute."),
  outPerSecond: z.number().describe("Deliveries that succeeded or died, over the last minute."),
  attempts: z.number().describe("Those that ended in the last 5 minutes. The two rates are shares of them."),
  failureRate: Share,
  retryRate: Share,
  consumers: z.number().describe("Those that pulled in the last 30 s, or hold a lease."),
  drainMs: z.number().nullable().describe("Until the backlog is gone at these rates; null if it does not shrink."),
  sparkline: z
    .object({
      backlog: z.array(z.number()),
      succeeded: z.array(z.number()),
      failed: z.array(z.number()),
      lastElapsed: Share.describe("How much of the last minute is over."),
    })
    .describe("The last 15 minutes, a number a minute, oldest first."),
});
export type Figures = z.output<typeof Figures>;

export const GroupFigures = Figures.extend({ topic: z.string(), name: z.string(), paused: z.boolean() });
export type GroupFigures = z.output<typeof GroupFigures>;

export const TopicFigures = Figures.extend({ name: z.string(), groups: z.array(GroupFigures) });
export type TopicFigures = z.output<typeof TopicFigures>;

const about = { topic: z.string(), group: z.string(), severity: z.enum(["critical", "warning"]), since: Time };

const CauseWithExample = Cause.extend({
  messageId: Id.nullable().describe("A message with this error: the newest dead one, if any."),
});

export const Attention = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("failing"),
    ...about,
    episodeId: Id.nullable().describe("Null for a group that is only held."),
    held: z.boolean().describe("Its breaker or a consumer's pauseMs holds it."),
    failureRate: Share.describe("Of the latest attempts of the episode."),
    failureRateBefore: Share.nullable().describe("Null if there were too few attempts before to say."),
    release: ReleaseMarker.nullable().describe("One marked shortly before it began."),
    version: z.string().nullable().describe("A consumer version that fails clearly more than the others."),
    error: CauseWithExample.nullable().describe("The one that rose the most."),
    dead: z.number(),
  }),
  z.object({
    kind: z.literal("regressed"),
    ...about,
    release: ReleaseMarker,
    reasons: z.array(Reason).describe("Those that still hold, and that no other item tells."),
  }),
  z.object({ kind: z.literal("dead_letters"), ...about, dead: z.number(), error: CauseWithExample.nullable() }),
  z.object({ kind: z.literal("no_consumer"), ...about, pending: z.number() }),
  z.object({ kind: z.literal("paused"), ...about, pending: z.number() }),
  z.object({
    kind: z.literal("falling_behind"),
    ...about,
    pending: z.number(),
    oldestPendingMs: z.number(),
    drainMs: z.number().nullable(),
  }),
]);
export type Attention = z.output<typeof Attention>;

export const FigureRow = z.object({
  topic: z.string(),
  group: z.string().nullable().describe("Null in the row that sums a topic."),
  paused: z.boolean(),
  unread: z.boolean().describe("No group reads the topic, so it has no figures."),
  figures: Figures,
});
export type FigureRow = z.output<typeof FigureRow>;

export const Overview = z.object({
  at: Time,
  attention: z.array(Attention).describe("The most urgent first; at most 100."),
  moreAttention: z.number().describe("How many were left out."),
  troubles: z.array(Trouble).describe("Why nodes refused work in the last 5 minutes, the latest first."),
  totals: Figures,
  topics: z.array(TopicFigures).describe("Empty with `limit`."),
  table: z
    .object({ rows: z.array(FigureRow), matchingRows: z.number(), topicCount: z.number() })
    .optional()
    .describe("Only with `limit`."),
});
export type Overview = z.output<typeof Overview>;

export const Point = z.object({
  at: Time.describe("The start of the step."),
  elapsedMs: z.number().describe("The length of the step, or less if it is still running. Divide by this for a rate."),
  backlog: z.number().describe("Pending and retrying, at the end of the step."),
  published: z.number().describe("New deliveries."),
  attempts: z.number(),
  succeeded: z.number(),
  failed: z.number(),
  retries: z.number().describe("Attempts that were not the first."),
  dead: z.number().describe("Deliveries that died."),
  failureRate: Share.nullable().describe("Null without attempts."),
  retryRate: Share.nullable(),
  p50Ms: z.number().nullable().describe("Handler time, from lease to answer."),
  p99Ms: z.number().nullable(),
});
export type Point = z.output<typeof Point>;

export const Series = z.object({
  from: Time,
  to: Time,
  stepMs: z.number(),
  points: z.array(Point).describe("One for every step, quiet ones too. The last step may still be running."),
  total: Point.omit({ at: true, elapsedMs: true }).describe("The whole range as one step."),
  releases: z.array(ReleaseMarker),
});
export type Series = z.output<typeof Series>;

export const Consumer = z.object({
  name: z.string().describe("Empty for those that gave none."),
  version: z.string().nullable(),
  lastSeenAt: Time,
  live: z.boolean(),
  inFlight: z.number(),
});
export type Consumer = z.output<typeof Consumer>;

export const VersionFigures = z.object({
  version: z.string().nullable(),
  attempts: z.number(),
  failed: z.number(),
  failureRate: Share,
  firstSeenAt: Time,
  lastSeenAt: Time,
});
export type VersionFigures = z.output<typeof VersionFigures>;
