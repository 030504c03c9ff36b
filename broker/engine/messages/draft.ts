import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import type { AmqpProperties } from "../../../contract/amqp-properties.ts";
import { decodeBase64 } from "../../../contract/base64.ts";
import { DELAY_LEVELS_MS, LIMITS } from "../../../contract/limits.ts";
import type { NewMessage } from "../../../contract/messages.ts";
import { Problem } from "../../../contract/problem.ts";
import { encodeProperties, type Properties } from "../../../domain/amqp/properties.ts";
import { propertiesFromTexts } from "../../../domain/amqp/property-texts.ts";
import type { MessageFields } from "../../../domain/message.ts";

/** A message that has passed every check that needs no database. */
export interface Draft {
  body: string | Buffer;
  size: number;
  key: string | null;
  fields: MessageFields | null;
  /** Counts from when it is stored. */
  delayMs?: number;
  /** The token that publishes it, if that is a stored one. */
  publisherId?: number;
  /** Its publisher takes it back if it reaches no group, so then it is not stored. */
  mandatory?: boolean;
}

interface Publishing {
  maxBodyBytes: number;
  now: number;
  publisherId?: number;
}

/** A time in the past means now. */
export function dueAtOf({ delayMs, fields }: Draft, now: number): number {
  return Math.max(now, fields?.deliverAt ?? now + (delayMs ?? 0));
}

/** `prefix` leads to the field in the request. */
export function checkDeliverAt(deliverAt: number, now: number, prefix = ""): void {
  if (deliverAt <= now + LIMITS.delayMs) return;
  const field = `${prefix}deliverAt`;
  throw new Problem("limit_exceeded", `"${field}" is past the limit of 3,650 days from now.`, {
    field,
    rule: "too_far_ahead",
  });
}

function bytesOf(encoded: string, field: string): Buffer {
  const bytes = decodeBase64(encoded);
  if (bytes) return bytes;
  throw new Problem(
    "invalid_request",
    `"${field}dataBase64" is not Base64. Encode the bytes, or send text as "data".`,
    { field: `${field}dataBase64`, rule: "base64" },
  );
}

function fieldsOf(message: NewMessage): MessageFields | null {
  const fields: MessageFields = {};
  if (message.dataBase64 != null) fields.binary = true;
  if (message.contentType != null) fields.contentType = message.contentType;
  if (message.headers != null) fields.headers = message.headers;
  if (message.routingKey != null) fields.routingKey = message.routingKey;
  if (message.exchange != null && message.exchange !== TOPIC_EXCHANGE) fields.exchange = message.exchange;
  if (message.onlyGroups != null) fields.onlyGroups = [...new Set(message.onlyGroups)];
  // Many languages send "" for a string that was never set. As a key, it would drop unrelated messages, or put them in order.
  if (message.orderKey) fields.orderKey = message.orderKey;
  if (message.dedupKey) fields.dedupKey = message.dedupKey;
  if (message.deliverAt != null) fields.deliverAt = message.deliverAt;
  if (message.ttlMs != null) fields.ttlMs = message.ttlMs;
  if (message.maxRetries != null) fields.maxRetries = message.maxRetries;
  if (message.priority) fields.priority = message.priority;
  if (message.fairKey) fields.fairKey = message.fairKey;
  return Object.keys(fields).length > 0 ? fields : null;
}

/** A message's own fields and its AMQP properties fill each other's gaps. */
function addProperties(draft: Draft, texts: AmqpProperties, field: string): void {
  const fields = draft.fields ?? {};
  let properties: Properties;
  try {
    properties = propertiesFromTexts(texts, fields.headers);
  } catch {
    throw new Problem("invalid_request", `"${field}properties.headersBase64" is no AMQP field table. Leave it out.`);
  }
  const { key } = draft;
  const { priority = fields.priority, correlationId } = properties;
  const { messageId = key === null || key === correlationId ? undefined : key } = properties;
  const wire = encodeProperties({ ...properties, contentType: fields.contentType, priority, messageId });
  draft.key ??= messageId || correlationId || null;
  draft.fields = { priority: priority || undefined, ttlMs: texts.expiration, ...fields, amqp: wire.toString("base64") };
}

export function toDrafts(messages: readonly NewMessage[], { maxBodyBytes, now, publisherId }: Publishing): Draft[] {
  const field = (index: number): string => (messages.length > 1 ? `messages[${index}].` : "");
  return messages.map((message, index) => {
    const body = message.dataBase64 == null ? String(message.data) : bytesOf(message.dataBase64, field(index));
    const size = Buffer.byteLength(body);
    if (size > maxBodyBytes) {
      const name = field(index) + (typeof body === "string" ? "data" : "dataBase64");
      throw new Problem(
        "too_large",
        `"${name}" has ${size} bytes, over the body limit of ${maxBodyBytes}. Store it elsewhere and send a link.`,
        { field: name, rule: "max_bytes", max: maxBodyBytes },
      );
    }
    if (message.deliverAt != null) checkDeliverAt(message.deliverAt, now, field(index));
    const delayMs =
      message.delayLevel == null ? (message.delayMs ?? undefined) : DELAY_LEVELS_MS[message.delayLevel - 1];
    const draft = { body, size, key: message.key ?? null, fields: fieldsOf(message), delayMs, publisherId };
    if (message.properties) addProperties(draft, message.properties, field(index));
    return draft;
  });
}
