import { ORIGIN_HEADERS } from "../contract/links.ts";
import type { DeadReason } from "../contract/states.ts";
import { tableFromJson } from "./amqp/field-values.ts";
import { decodeProperties, encodeProperties, type Properties } from "./amqp/properties.ts";
import { headerTexts } from "./amqp/property-texts.ts";

/** On a copy that a dead-letter exchange has made: where it died last, and where first. */
export interface DeathRecord {
  originId: number;
  topic: string;
  group: string;
  /** `forwarded` on a copy that a redrive has sent back. */
  reason: DeadReason | "forwarded";
  /** An expiry may have been a delay. So it gives way to another kind of death, or to any if nobody consumed there. */
  first: { group: string; exchange: string; routingKey: string; expired?: true };
  /** The id of the dead-letter queue from which a redrive has sent it back. */
  returnedFrom?: number;
}

/** The optional fields of a message, kept as one JSON column that is NULL when there are none. */
export interface MessageFields {
  binary?: true;
  contentType?: string;
  headers?: Record<string, string>;
  routingKey?: string;
  onlyGroups?: string[];
  orderKey?: string;
  dedupKey?: string;
  deliverAt?: number;
  ttlMs?: number;
  maxRetries?: number;
  priority?: number;
  fairKey?: string;
  partition?: number;
  offset?: number;
  /** Cancelled by key, so a group that catches up with it gets it as cancelled. */
  withdrawnBy?: string;
  /** On a forwarded dead letter: how many deliveries the copies that descend from it may still create. */
  forwardBudget?: number;
  /** The exchange that routed it. No later group catches up on such a message. */
  exchange?: string;
  /** Its AMQP properties as they came, in base64. With them, `contentType` and `headers` are derived and not stored. */
  amqp?: string;
  /** More routing keys, from the AMQP headers of these names. */
  cc?: string[];
  bcc?: string[];
  death?: DeathRecord;
}

export interface MessageHead {
  id: number;
  topicId: number;
  publishedAt: number;
  key: string | null;
  fields: MessageFields | null;
  /** Bytes of the body. */
  size: number;
  /** At least the bytes that it takes in a response. */
  responseBytes: number;
}

export interface StoredMessage extends MessageHead {
  body: string | Buffer;
}

const PERSISTENT = 2;

type Described = Pick<MessageHead, "key" | "fields">;

/** It was published to the topic as a whole, not through an exchange or to named groups, so a later group can get it. */
export function isForTopic({ fields }: Described): boolean {
  return fields?.exchange === undefined && !fields?.onlyGroups;
}

/** Those that it came with, or for a message from HTTP those that say the same. */
export function propertiesOf({ key, fields }: Described): Properties {
  if (fields?.amqp !== undefined) return decodeProperties(Buffer.from(fields.amqp, "base64"));
  const { contentType, headers, priority } = fields ?? {};
  const table = headers && tableFromJson(headers);
  return { contentType, headers: table, deliveryMode: PERSISTENT, priority, messageId: key ?? undefined };
}

export function wirePropertiesOf(message: Described): Buffer {
  const packed = message.fields?.amqp;
  return packed === undefined ? encodeProperties(propertiesOf(message)) : Buffer.from(packed, "base64");
}

/** As the column holds them. */
export function packFields(fields: MessageFields): string {
  if (fields.amqp === undefined) return JSON.stringify(fields);
  const { headers, contentType, ...underived } = fields;
  return JSON.stringify(underived);
}

/** Fills in what `packFields` leaves out. `decoded` spares decoding the properties again. */
export function unpackFields(fields: MessageFields, decoded?: Properties): MessageFields {
  if (fields.amqp === undefined) return fields;
  const properties = decoded ?? propertiesOf({ key: null, fields });
  if (properties.contentType !== undefined) fields.contentType = properties.contentType;
  if (properties.headers?.size) fields.headers = headerTexts(properties);
  if (!fields.death) return fields;
  const { originId, topic, group, reason } = fields.death;
  fields.headers = {
    ...fields.headers,
    [ORIGIN_HEADERS.id]: String(originId),
    [ORIGIN_HEADERS.topic]: topic,
    [ORIGIN_HEADERS.group]: group,
    [ORIGIN_HEADERS.reason]: reason,
  };
  return fields;
}

export type MessageRef = Pick<MessageHead, "id" | "topicId">;
