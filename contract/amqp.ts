import { z } from "zod";
import { Arguments } from "./amqp-arguments.ts";
import { ignored } from "./groups.ts";
import { DEAD_REASONS } from "./states.ts";
import { integer, Key, Name, Time } from "./values.ts";

/** The topic of the virtual host `/`. */
export const DEFAULT_TOPIC = "amqp";

/** The exchange that stands for a plain publish to the topic. */
export const TOPIC_EXCHANGE = "glassmq";

export const MATCH_TYPES = ["direct", "fanout", "topic", "headers"] as const;
export type MatchType = (typeof MATCH_TYPES)[number];

/** Holds a message back for its `x-delay` header, and matches as its `x-delayed-type` argument says. */
export const DELAYED_TYPE = "x-delayed-message";

export const EXCHANGE_TYPES = [...MATCH_TYPES, DELAYED_TYPE] as const;
export type ExchangeType = (typeof EXCHANGE_TYPES)[number];

/** Every topic has these. The one without a name delivers to the queue that the routing key names. */
export const BUILT_IN_EXCHANGES: ReadonlyMap<string, MatchType> = new Map([
  ["", "direct"],
  ["amq.direct", "direct"],
  ["amq.fanout", "fanout"],
  ["amq.headers", "headers"],
  ["amq.match", "headers"],
  ["amq.topic", "topic"],
  [TOPIC_EXCHANGE, "topic"],
]);

export const QUEUE_TYPES = ["classic", "quorum", "stream"] as const;
export type QueueType = (typeof QUEUE_TYPES)[number];

/** The keys of a policy that have an effect. For a queue, each stands for the argument of its name with `x-` before it. */
export const POLICY_KEYS = [
  "alternate-exchange",
  "dead-letter-exchange",
  "dead-letter-routing-key",
  "delivery-limit",
  "expires",
  "max-age",
  "max-length",
  "max-length-bytes",
  "message-ttl",
  "overflow",
] as const;

/** Of a queue, an exchange or a policy. A URL's path cannot hold `.` or `..`. */
export const AmqpName = Key.refine(
  (name) => name !== "" && name !== "." && name !== "..",
  'must be 1 to 255 bytes, and not "." or ".."',
);

/** Of a group, which may be a queue. An ordinary name can have more bytes than a queue's. */
export const FreeName = z
  .string()
  .refine(
    (name) => Name.safeParse(name).success || AmqpName.safeParse(name).success,
    'must be 1 to 255 bytes, and not "." or ".."',
  );

const DECLARED = {
  durable: z.boolean().default(true),
  autoDelete: z.boolean().default(false),
  arguments: Arguments.default({}),
};

const ExchangeFacts = z.object({
  name: z.string(),
  builtIn: z.boolean(),
  policy: z.string().nullable().describe("The policy that applies to it."),
  alternate: z.string().nullable().describe("The exchange that gets what no binding matches."),
  bindings: z.number(),
  dropped: z.number().describe("Messages published to it that reached no queue."),
  lastDropped: z.object({ at: Time, routingKey: z.string() }).nullable(),
});
const ExchangeFields = z.object({ type: z.enum(EXCHANGE_TYPES), internal: z.boolean().default(false), ...DECLARED });

export const Exchange = z.object({ ...ExchangeFacts.shape, ...ExchangeFields.shape });
export type Exchange = z.output<typeof Exchange>;
export const ExchangeInput = z.strictObject({ ...ignored(ExchangeFacts.shape), ...ExchangeFields.shape });
export type ExchangeInput = z.output<typeof ExchangeInput>;

const QueueFacts = z.object({
  name: z.string(),
  type: z.enum(QUEUE_TYPES),
  exclusive: z.boolean(),
  temporary: z.boolean().describe("It is exclusive, auto-delete or named by the server, or it expires."),
  policy: z.string().nullable().describe("The policy that applies to it."),
  deadLetter: z.object({ exchange: z.string(), routingKey: z.string().nullable() }).nullable(),
  messages: z.number().describe("Ready for a consumer, or kept in a stream."),
  consumers: z.number(),
});

export const Queue = z.object({ ...QueueFacts.shape, ...DECLARED });
export type Queue = z.output<typeof Queue>;
export const QueueInput = z.strictObject({ ...ignored(QueueFacts.shape), ...DECLARED });
export type QueueInput = z.output<typeof QueueInput>;

export const DeadLetterQueue = z.object({
  topic: z.string(),
  queue: z.string(),
  state: z.enum(["pending", "retrying"]).describe("Those that a consumer gave back are retrying, and listed apart."),
  waiting: z.number().describe("All its messages in that state."),
  counted: z.number().describe("How many of the newest of them were looked at for `sources`."),
  consumers: z.number(),
  sources: z
    .array(
      z.object({
        queue: z.string(),
        dead: z.number(),
        stranded: z.number().describe("How many of them a redrive passes over, since their queue has been deleted."),
        reasons: z.partialRecord(z.enum(DEAD_REASONS), z.number()),
        lastAt: Time,
      }),
    )
    .describe("The queues that its dead letters last died in, the most first."),
});
export type DeadLetterQueue = z.output<typeof DeadLetterQueue>;

const BindingFields = z.object({
  source: Key.describe("An exchange."),
  destination: FreeName,
  destinationType: z.enum(["queue", "exchange"]).default("queue"),
  routingKey: Key.default(""),
  arguments: Arguments.default({}),
});

export const Binding = z.object({ id: z.string(), ...BindingFields.shape });
export type Binding = z.output<typeof Binding>;
export const BindingInput = z.strictObject({ ...ignored({ id: z.string() }), ...BindingFields.shape });
export type BindingInput = z.output<typeof BindingInput>;

export const POLICY_TARGETS = ["all", "exchanges", "queues", "classic_queues", "quorum_queues", "streams"] as const;

function isRegularExpression(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}

const PolicyFields = z.object({
  pattern: z.string().max(4096).refine(isRegularExpression, "must be a regular expression as JavaScript writes it"),
  applyTo: z.enum(POLICY_TARGETS).default("all"),
  priority: integer(-1e9, 1e9).default(0),
  definition: z.partialRecord(z.enum(POLICY_KEYS), z.union([Key, z.number()])),
});

export const Policy = z.object({ name: z.string(), ...PolicyFields.shape });
export type Policy = z.output<typeof Policy>;
export const PolicyInput = z.strictObject({ ...ignored({ name: z.string() }), ...PolicyFields.shape });
export type PolicyInput = z.output<typeof PolicyInput>;

const VirtualHostCounts = z.object({
  exchanges: z.number().describe("Without the built-in ones."),
  bindings: z.number(),
  queues: z.number(),
  connections: z.number(),
  dropped: z.number().describe("Messages that an exchange routed to no queue."),
});

export const VirtualHost = z.object({ defaultQueueType: z.enum(QUEUE_TYPES), counts: VirtualHostCounts });
export type VirtualHost = z.output<typeof VirtualHost>;

export const VirtualHostSettings = z.strictObject({
  ...ignored({ counts: VirtualHostCounts }),
  defaultQueueType: z.enum(QUEUE_TYPES).default("classic").describe("For a lasting queue without x-queue-type."),
});
export type VirtualHostSettings = z.output<typeof VirtualHostSettings>;

export const Connection = z.object({
  id: z.string(),
  name: z.string().nullable().describe("The client property connection_name."),
  user: z.string(),
  actor: z.string().describe("Its token."),
  consumer: z.string().describe("Its name in the history of deliveries."),
  library: z.string().nullable(),
  version: z.string().nullable().describe("The client property app_version."),
  address: z.string(),
  tls: z.boolean(),
  node: z.string(),
  connectedAt: Time,
  channels: z.number(),
  unacked: z.number(),
  blocked: z.boolean(),
  consumers: z.array(
    z.object({
      queue: z.string(),
      tag: z.string(),
      prefetch: z.number().describe("0 is no limit."),
      unacked: z.number(),
    }),
  ),
});
export type Connection = z.output<typeof Connection>;
