import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Key, queryInteger } from "./values.ts";

const Timestamp = z
  .string()
  .refine(
    (value) =>
      /^\d{1,20}$/.test(value)
        ? BigInt(value) < 2n ** 64n
        : /T.*(Z|[+-]\d\d:\d\d)$/.test(value) && Date.parse(value) >= 0,
    "must be an ISO 8601 time with its zone, or seconds since 1970",
  );

/** What AMQP consumers get beside the content type and the headers. A stored message shows the same as text. */
export const AmqpProperties = z
  .strictObject({
    contentEncoding: Key,
    deliveryMode: queryInteger(0, 255),
    priority: queryInteger(0, 255),
    correlationId: Key,
    replyTo: Key,
    expiration: queryInteger(0, LIMITS.delayMs),
    messageId: Key,
    timestamp: Timestamp,
    type: Key,
    userId: Key,
    appId: Key,
    clusterId: Key,
    headersBase64: z.base64().describe("An AMQP field table. A header whose text is the same there keeps its type."),
  })
  .partial();
export type AmqpProperties = z.output<typeof AmqpProperties>;
