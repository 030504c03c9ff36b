export { type ClientOptions, GlassMQ } from "./client.ts";
export type { BroadcastOptions } from "./consume/broadcast.ts";
export {
  dead,
  duplicate,
  type FailureOptions,
  forward,
  pauseGroup,
  release,
  retry,
  retryIn,
  succeed,
  type Verdict,
} from "./consume/verdict.ts";
export { GlassMQError } from "./ground/error.ts";
export type * from "./ground/interfaces.ts";
export type * from "./ground/schedules.ts";
export { type InMemoryOptions, InMemoryQueue } from "./in-memory-queue.ts";
export type { InMemoryDatabase } from "./memory/database.ts";
export type { Finished, WaitOptions } from "./publish/await-result.ts";
export type { PublishOptions } from "./publish/producer.ts";
export { forgetHandled, handledTableSql, type IdempotentOptions, idempotent } from "./sql/idempotent.ts";
export { enqueue, enqueueCancel, enqueueReschedule, outboxTableSql } from "./sql/outbox.ts";
export { type Relay, type RelayOptions, startRelay } from "./sql/relay.ts";
export type { ReadOptions, StreamContext, StreamHandler } from "./stream/partition-reader.ts";
export type { StreamReader } from "./stream/reader.ts";
