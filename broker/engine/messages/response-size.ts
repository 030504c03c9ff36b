import { LIMITS } from "../../../contract/limits.ts";
import { headersLength } from "../../../domain/amqp/properties.ts";
import type { StoredMessage } from "../../../domain/message.ts";

/** Two names, and every id, time and field name of a delivery. */
const ENVELOPE_BYTES = 3072;
/** JSON writes a control character as six bytes. */
const WORST_ESCAPE = 6;
/** Up to this length, assuming the worst still lets 1,000 messages fit. */
const SHORT_BODY_BYTES = 1024;

type Unsized = Pick<StoredMessage, "key" | "fields" | "body" | "size">;

const jsonBytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function bodyBytesOf({ body, size }: Unsized): number {
  if (typeof body !== "string") return Math.ceil(size / 3) * 4;
  return size <= SHORT_BODY_BYTES ? size * WORST_ESCAPE : jsonBytesOf(body);
}

/** A response shows AMQP's properties as text. The fields already hold the headers, as text and in base64. */
function propertyBytesOf({ fields }: Unsized): number {
  if (fields?.amqp === undefined) return 0;
  const wire = Buffer.from(fields.amqp, "base64");
  return (wire.length - headersLength(wire)) * WORST_ESCAPE;
}

/** At least the bytes that a message takes in a response, so that a pull can keep to its limit without reading bodies. */
export function responseBytesOf(message: Unsized): number {
  const { key, fields } = message;
  const head = (key?.length ?? 0) * WORST_ESCAPE + (fields ? jsonBytesOf(fields) : 0);
  return ENVELOPE_BYTES + head + propertyBytesOf(message) + bodyBytesOf(message);
}

/** How many of the first items fit in one response. The very first always does. */
export function countFitting(items: readonly { responseBytes: number }[]): number {
  let total = 0;
  const over = items.findIndex(({ responseBytes }) => {
    total += responseBytes;
    return total > LIMITS.responseBytes;
  });
  return over < 0 ? items.length : Math.max(over, 1);
}
