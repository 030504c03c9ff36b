const KIB = 1024;
const MIB = 1024 * KIB;

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const LIMITS = {
  bodyBytes: MIB,
  /** The most that the body limit can be raised to. */
  raisedBodyBytes: 4 * MIB,
  requestBytes: 16 * MIB,
  responseBytes: 16 * MIB,
  jsonDepth: 128,
  /** Messages, acks or deliveries in one request. */
  batch: 1000,
  deliveriesPerPublish: 20_000,
  nameLength: 128,
  keyBytes: 255,
  headerCount: 64,
  headerBytes: 16 * KIB,
  delayMs: 3650 * DAY_MS,
  waitMs: 30 * SECOND_MS,
  minLeaseMs: 100,
  maxLeaseMs: 12 * HOUR_MS,
  maxRetries: 1_000_000,
  priority: 255,
  /** A result, or a report of progress. */
  outputBytes: 64 * KIB,
  pauseMs: DAY_MS,
  topics: 20_000,
  groupsPerTopic: 10_000,
  streamQueuesPerTopic: 1000,
  exchangesAndBindings: 100_000,
  policiesPerTopic: 1000,
  patternsPerFilter: 100,
  partitions: 256,
  errorBytes: 16 * KIB,
  firstAttemptsKept: 20,
  lastAttemptsKept: 80,
  deadLetterHops: 16,
  idempotencyWindowMs: DAY_MS,
  defaultPage: 50,
  maxPage: 1000,
} as const;

/** The delay of each `delayLevel`, from level 1. */
export const DELAY_LEVELS_MS: readonly number[] = [
  ...[1, 5, 10, 30].map((seconds) => seconds * SECOND_MS),
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30, 60, 120].map((minutes) => minutes * MINUTE_MS),
];
