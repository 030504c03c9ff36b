import { isUtf8 } from "node:buffer";
import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import type { FieldTable } from "../../../domain/amqp/field-table.ts";
import { textOf } from "../../../domain/amqp/field-values.ts";
import { changeProperties, decodeProperties, type Properties } from "../../../domain/amqp/properties.ts";
import { refused } from "../../../domain/amqp/refusal.ts";
import { type MessageFields, unpackFields } from "../../../domain/message.ts";
import { authorize } from "../../access/actor.ts";
import type { Draft } from "../../engine/messages/draft.ts";
import type { Ground } from "../../ground/ground.ts";
import type { ClientCaller } from "../node/caller.ts";
import { DIRECT_REPLY_TO } from "../topology/names.ts";

/** A message as an AMQP client sent it. `size` is that of its body, which is left out if it is over the limit. */
export interface Publication {
  exchange: string;
  routingKey: string;
  mandatory: boolean;
  properties: Buffer;
  body: Buffer;
  size: number;
}

function ttlOf(expiration: string): number {
  if (/^\+?\d+$/.test(expiration) && Number(expiration) <= LIMITS.delayMs) return Number(expiration);
  throw refused(`invalid expiration '${expiration}': it must be a whole number of milliseconds, up to ten years`);
}

function keysIn(headers: FieldTable, name: "CC" | "BCC"): string[] | undefined {
  const field = headers.get(name);
  if (field && field.type !== "array") throw refused(`invalid message: the header ${name} must be an array of strings`);
  return field?.value.flatMap((item) => textOf(item) ?? []);
}

/** What search finds it by. Bytes that are not text are of no use there. */
function keyOf({ messageId, correlationId }: Properties): string | null {
  const key = messageId || correlationId;
  return key && !key.includes("\uFFFD") ? key : null;
}

/** Runs every check that needs no database. `replyQueue` is what `amq.rabbitmq.reply-to` means on the channel. */
export function toDraft(
  { options }: Ground,
  caller: ClientCaller,
  publication: Publication,
  replyQueue: string | null,
): Draft {
  const { actor, connection } = caller;
  const { exchange, routingKey, mandatory, body, size } = publication;
  authorize(actor, "publish", caller.topic);
  if (size > options.maxBodyBytes) {
    throw refused(
      `message size ${size} is larger than configured max size ${options.maxBodyBytes}; store it elsewhere and send a link`,
    );
  }
  let wire = publication.properties;
  const properties = decodeProperties(wire);
  const { headers, expiration, priority, replyTo, userId } = properties;
  const fields: MessageFields = { exchange: exchange === TOPIC_EXCHANGE ? undefined : exchange, routingKey };
  if (replyTo === DIRECT_REPLY_TO) {
    if (replyQueue === null)
      throw refused(`fast reply consumer does not exist; consume from ${DIRECT_REPLY_TO} on this channel first`);
    wire = changeProperties(wire, { replyTo: replyQueue });
  }
  if (expiration !== undefined) fields.ttlMs = ttlOf(expiration);
  if (priority) fields.priority = priority;
  if (headers?.has("CC")) fields.cc = keysIn(headers, "CC");
  if (headers?.has("BCC")) {
    fields.bcc = keysIn(headers, "BCC");
    headers.delete("BCC");
    wire = changeProperties(wire, { headers });
  }
  if (userId !== undefined && userId !== connection.user) {
    throw refused(`user_id property set to '${userId}' but authenticated user was '${connection.user}'`);
  }
  fields.amqp = wire.toString("base64");
  const isText = isUtf8(body);
  if (!isText) fields.binary = true;
  // A copy either way, since a view would keep the whole chunk that it arrived in.
  const stored = isText ? body.toString() : Buffer.from(body);
  return {
    body: stored,
    size,
    key: keyOf(properties),
    fields: unpackFields(fields, properties),
    publisherId: actor.tokenId,
    mandatory,
  };
}
