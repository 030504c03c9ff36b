import type { Message } from "../../../contract/messages.ts";
import { isoTime } from "../../../contract/values.ts";
import { propertyTexts } from "../../../domain/amqp/property-texts.ts";
import { type MessageHead, propertiesOf } from "../../../domain/message.ts";

/** A message as the API returns it; without its data if it has no `body`. */
export function presentMessage(
  topic: string,
  { id, publishedAt, key, fields, body }: MessageHead & { body?: string | Buffer },
): Message {
  const message: Message = { id: String(id), topic, publishedAt: isoTime(publishedAt) };
  if (fields?.binary) message.dataBase64 = body?.toString("base64");
  else message.data = body?.toString();
  if (key !== null) message.key = key;
  if (!fields) return message;
  const { binary, withdrawnBy, forwardBudget, amqp, cc, bcc, death, deliverAt, offset, ...passedThrough } = fields;
  if (amqp !== undefined) message.properties = propertyTexts(propertiesOf({ key, fields }));
  // Only an AMQP `expiration` can be 0, and `properties` shows that.
  if (passedThrough.ttlMs === 0) delete passedThrough.ttlMs;
  if (deliverAt !== undefined) message.deliverAt = isoTime(deliverAt);
  if (offset !== undefined) message.offset = String(offset);
  return Object.assign(message, passedThrough);
}
