import { LIMITS } from "../../../contract/limits.ts";
import type { MessageFields } from "../../../domain/message.ts";

/** Two names, a key, and every id, time and field name of a delivery. */
const ENVELOPE_BYTES = 3072;
/** JSON writes a control character as six bytes. Up to here, assuming the worst still lets 1,000 messages fit. */
const SHORT_BODY_BYTES = 1024;

/** At least the bytes that a message takes in a response, so that a pull can keep to its limit without reading bodies. */
export function responseBytesOf(body: string | Buffer, size: number, fields: MessageFields | null): number {
  const envelope = ENVELOPE_BYTES + (fields ? Buffer.byteLength(JSON.stringify(fields)) : 0);
  if (typeof body !== "string") return envelope + Math.ceil(size / 3) * 4;
  return envelope + (size <= SHORT_BODY_BYTES ? size * 6 : Buffer.byteLength(JSON.stringify(body)));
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
