import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import { longField } from "../../../domain/amqp/field-values.ts";
import { changeProperties, decodeProperties } from "../../../domain/amqp/properties.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type StoredMessage, wirePropertiesOf } from "../../../domain/message.ts";
import type { Granted } from "../../engine/claims/terms.ts";
import type { Held, HeldLeases } from "../node/leases.ts";

/** A message as an AMQP client gets it, whichever door it came in by. */
export interface DeliveredMessage {
  exchange: string;
  routingKey: string;
  properties: Buffer;
  body: Buffer;
  redelivered: boolean;
  /** Null if an answer to it changes nothing. */
  held: Held | null;
}

export function toDelivered(message: Pick<StoredMessage, "key" | "fields" | "body">): DeliveredMessage {
  const { fields, body } = message;
  return {
    exchange: fields?.exchange ?? TOPIC_EXCHANGE,
    routingKey: fields?.routingKey ?? "",
    properties: wirePropertiesOf(message),
    body: typeof body === "string" ? Buffer.from(body) : body,
    redelivered: false,
    held: null,
  };
}

export function addHeader(delivered: DeliveredMessage, name: string, value: number): void {
  const { headers = new Map() } = decodeProperties(delivered.properties);
  delivered.properties = changeProperties(delivered.properties, { headers: headers.set(name, longField(value)) });
}

/** Without `noAck`, the node renews its lease from now on. */
export function deliver(
  leases: HeldLeases,
  group: StoredGroup,
  { delivery, message }: Granted,
  noAck: boolean,
): DeliveredMessage {
  const delivered = toDelivered(message);
  delivered.redelivered = delivery.leaseCount > 1;
  if (!noAck) delivered.held = leases.hold(group, delivery);
  if (delivered.redelivered && group.queue?.type === "quorum")
    addHeader(delivered, "x-delivery-count", delivery.leaseCount - 1);
  return delivered;
}
