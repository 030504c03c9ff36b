import { LIMITS } from "../../../contract/limits.ts";
import { propertyTexts } from "../../../domain/amqp/property-texts.ts";
import { propertiesOf, type StoredMessage } from "../../../domain/message.ts";

/** Two names, and every id, time and field name of a delivery. */
const ENVELOPE_BYTES = 3072;
/** JSON writes a control character as six bytes. */
const WORST_ESCAPE = 6;
/** Up to these lengths, assuming the worst still lets 1,000 messages fit. */
const SHORT = { body: 1024, properties: 256 };

type Unsized = Pick<StoredMessage, "key" | "fields" | "body" | "size">;

const jsonBytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function bodyBytesOf({ body, size }: Unsized): number {
  if (typeof body !== "string") return Math.ceil(size / 3) * 4;
  return size <= SHORT.body ? size * WORST_ESCAPE : jsonBytesOf(body);
}

/** The fields hold AMQP's properties in base64, and a response shows them as text. */
function propertyBytesOf(message: Unsized): number {
  const length = message.fields?.amqp?.length ?? 0;
  return length <= SHORT.properties ? length * WORST_ESCAPE : jsonBytesOf(propertyTexts(propertiesOf(message)));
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
