import { type Delivery, newDelivery } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";

/** The shorter TTL wins. */
export function expiryOf(dueAt: number, groupTtlMs: number | null, { fields }: MessageHead): number | null {
  const ttlMs = Math.min(groupTtlMs ?? Number.POSITIVE_INFINITY, fields?.ttlMs ?? Number.POSITIVE_INFINITY);
  return Number.isFinite(ttlMs) ? dueAt + ttlMs : null;
}

/** A group's delivery of a message, as it begins. */
export function firstDelivery(groupId: number, groupTtlMs: number | null, message: MessageHead, now: number): Delivery {
  const { id, publishedAt, responseBytes, fields } = message;
  const delivery = newDelivery(groupId, id, fields?.deliverAt ?? publishedAt, responseBytes);
  delivery.changedAt = publishedAt;
  if (fields?.deliverAt !== undefined && fields.deliverAt > now) delivery.state = "scheduled";
  delivery.expiresAt = expiryOf(delivery.dueAt, groupTtlMs, message);
  delivery.maxRetries = fields?.maxRetries ?? null;
  delivery.orderKey = fields?.orderKey ?? null;
  delivery.priority = fields?.priority ?? 0;
  delivery.fairKey = fields?.fairKey ?? "";
  return delivery;
}
