// These types repeat parts of contract/ by hand, because the client's declarations must compile without zod.

/** What an application needs in order to send messages. */
export interface Publisher {
  /** Resolves once the message is committed. */
  publish(topic: string, message: NewMessage): Promise<Published>;
}

/** What an application needs in order to receive them. */
export interface Subscriber {
  /** Resolves once the group exists, so that every later publish reaches it. */
  subscribe<Data = unknown>(options: SubscribeOptions<Data>, handler: Handler<Data>): Promise<Subscription>;
}

export interface NewMessage {
  /** A string is sent as it is, a `Uint8Array` as bytes, and anything else as JSON. */
  data: unknown;
  contentType?: string;
  headers?: Record<string, string>;
  /** What people search by, such as an order number. */
  key?: string;
  routingKey?: string;
  onlyGroups?: string[];
  /** Messages that share it are handled one at a time, in the order of the `publish` calls. */
  orderKey?: string;
  /** A second message with it, within the topic's window, is not stored. */
  dedupKey?: string;
  delayMs?: number;
  deliverAt?: Date | string | number;
  delayLevel?: number;
  ttlMs?: number;
  maxRetries?: number;
  /** 0 (the default) to 255. Higher goes first. */
  priority?: number;
  /** Such as a tenant. Within a priority, a group hands out the fair keys round-robin. */
  fairKey?: string;
}

export interface Published {
  id: string;
  duplicate: boolean;
  /** How many groups got a delivery. */
  groups: number;
  /** On a duplicate whose first message was cancelled, so that neither will be delivered. */
  cancelled?: true;
  /** On a duplicate whose first message has been deleted. */
  deleted?: true;
  partition?: number;
  offset?: string;
}

export interface Message<Data = unknown> {
  id: string;
  topic: string;
  publishedAt: string;
  /** Parsed when the content type is JSON, a `Uint8Array` for bytes, and otherwise a string. */
  data: Data;
  /** A text body exactly as it was sent, for numbers that JavaScript would round. */
  text?: string;
  contentType?: string;
  headers?: Record<string, string>;
  key?: string;
  routingKey?: string;
  orderKey?: string;
  dedupKey?: string;
  priority?: number;
  fairKey?: string;
  partition?: number;
  offset?: string;
}

export interface Delivery<Data = unknown> extends Message<Data> {
  group: string;
  /** From 1, and counted on across redrives. */
  attempt: number;
  /** Rises when a delivery that had succeeded is redriven: the repeat is meant. */
  generation: number;
}

export interface HandlerContext {
  /** Aborts when the handler has run out of time, its lease is lost, or the grace of `stop` has ended. */
  readonly signal: AbortSignal;
  /** The client's log, with the message's id and key on every line. */
  readonly log: Log;
  /** Shows any JSON value on the delivery, such as `{ percent: 40 }`. It may be called as often as you like. */
  readonly progress?: (value: unknown) => void;
}

/** What `GlassMQ` and `InMemoryQueue` give. A test, or another `Subscriber`, need not bring `progress`. */
export type FullContext = Required<HandlerContext>;

/** Returning is success and throwing is retry. A verdict, such as `dead()`, may be returned or thrown. */
export type Handler<Data = unknown, Context = HandlerContext> = (delivery: Delivery<Data>, context: Context) => unknown;

export interface DecodeOptions<Data> {
  /** Checks each body. One that does not fit never reaches the handler. */
  schema?: Schema<Data>;
  /** Leaves JSON bodies as text. */
  raw?: boolean;
}

export interface SubscribeOptions<Data = unknown> extends DecodeOptions<Data> {
  topic: string;
  group: string;
  /** Handlers running at once. Default 8. */
  concurrency?: number;
  /** The most deliveries in one pull. Default 100. */
  batchSize?: number;
  /** How long a handler may run before its attempt fails. Default 5 minutes. */
  timeoutMs?: number;
  /** Overrides the group's. */
  leaseMs?: number;
  /** The settings to create the group with if it is absent, or `false` to fail then. */
  create?: boolean | GroupSettings;
  /** Names the cause of a failure. Failures with the same name are grouped together, whatever their errors say. */
  causeOf?: (error: unknown) => string | null | undefined;
}

export interface Subscription {
  readonly group: string;
  /** What this subscription's attempts came to. */
  readonly counts: Readonly<AttemptCounts>;
  /** Finishes what runs and releases the rest. Handlers still running after `graceMs` are aborted and released. */
  stop(graceMs?: number): Promise<void>;
}

export interface AttemptCounts {
  succeeded: number;
  failed: number;
  dead: number;
  forwarded: number;
  duplicates: number;
  released?: number;
}

export interface GroupSettings {
  from?: string | number;
  filter?: {
    routingKeys?: string[];
    headers?: { match?: "all" | "any"; values: Record<string, string> };
  } | null;
  leaseMs?: number | null;
  maxRetries?: number | null;
  backoff?: "exponential" | "fixed" | "linear" | "levels" | null;
  retryDelayMs?: number | null;
  maxRetryDelayMs?: number | null;
  jitter?: number | null;
  ttlMs?: number | null;
  maxLength?: number | null;
  overflow?: "dead-letter" | "reject" | null;
  deadLetter?: { topic: string; routingKey?: string } | null;
  onOrderedDead?: "continue" | "block" | null;
  paused?: boolean | null;
  ratePerSecond?: number | null;
  maxInFlight?: number | null;
  maxInFlightPerFairKey?: number | null;
  /** Holds the group while nearly everything fails. `{}` turns it on. */
  breaker?: { probeMs?: number | null } | null;
  expiresAfterMs?: number | null;
}

interface Repeatable {
  /** A repeat with the same one, within 24 hours, changes nothing. By default each call has its own. */
  idempotencyKey?: string;
}

export interface CancelOptions extends Repeatable {
  /** Lets the `dedupKey` of each cancelled message be used again. */
  freeDedupKey?: boolean;
}

/** Give one of `delayMs` and `deliverAt`. */
export interface RescheduleOptions extends Repeatable, Pick<NewMessage, "delayMs" | "deliverAt"> {}

export interface Rescheduled {
  rescheduled: number;
  /** Deliveries under the key that were already due. */
  tooLate: number;
}

export interface Cancelled {
  cancelled: number;
  /** Deliveries under the key that were already being handled, or finished. */
  tooLate: number;
}

/** A Standard Schema (https://standardschema.dev), as Zod, Valibot and ArkType make them. */
export interface Schema<Output> {
  readonly "~standard": {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
  };
}

export type SchemaResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** A pino logger fits, and so does `console`. */
export type Log = Record<"info" | "warn" | "error", (fields: object, text: string) => void>;
