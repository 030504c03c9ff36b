import { priorityIn } from "../../../domain/amqp/queue.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import { type Delivery, newDelivery } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";
import type { Transition } from "./transition.ts";

/** RabbitMQ hands a message to a waiting consumer whatever its TTL. Here that can take a claim, or another node's poll. */
const SHORTEST_TTL_WITH_CONSUMER_MS = 200;

/** The shorter TTL wins. */
function expiryOf(dueAt: number, groupTtlMs: number | null, { fields }: MessageHead): number | null {
  const ttlMs = Math.min(groupTtlMs ?? Number.POSITIVE_INFINITY, fields?.ttlMs ?? Number.POSITIVE_INFINITY);
  return Number.isFinite(ttlMs) ? dueAt + ttlMs : null;
}

/** Gives a delivery that begins, or begins again, what its message asks for. The TTL counts from its `dueAt`. */
export function takeTerms(delivery: Delivery, groupTtlMs: number | null, message: MessageHead): void {
  const { fields } = message;
  delivery.expiresAt = expiryOf(delivery.dueAt, groupTtlMs, message);
  delivery.maxRetries = fields?.maxRetries ?? null;
  delivery.orderKey = fields?.orderKey ?? null;
  delivery.priority = fields?.priority ?? 0;
  delivery.fairKey = fields?.fairKey ?? "";
}

/** A group's delivery of a message, as it begins. */
export function firstDelivery(groupId: number, groupTtlMs: number | null, message: MessageHead, now: number): Delivery {
  const { id, publishedAt, responseBytes, fields } = message;
  const delivery = newDelivery(groupId, id, fields?.deliverAt ?? publishedAt, responseBytes);
  delivery.changedAt = publishedAt;
  if (fields?.deliverAt !== undefined && fields.deliverAt > now) delivery.state = "scheduled";
  takeTerms(delivery, groupTtlMs, message);
  return delivery;
}

/** Applies a queue's own rules to a delivery that begins, or begins again. */
export function fitToQueue(t: Transition, { id, queue }: StoredGroup, delivery: Delivery): void {
  if (queue && delivery.priority > 0) delivery.priority = priorityIn(queue, delivery.priority);
  const earliest = delivery.dueAt + SHORTEST_TTL_WITH_CONSUMER_MS;
  const isShort = delivery.expiresAt !== null && delivery.expiresAt < earliest;
  if (isShort && (t.demand.mayBeElsewhere() || t.demand.of(id) > 0)) delivery.expiresAt = earliest;
}

/** A short TTL is stretched only so that it reaches a consumer. Once it has, the true one holds for a requeue. */
export function restoreExpiry({ queue, settings }: StoredGroup, held: Delivery, message: MessageHead): void {
  if (!queue || held.expiresAt !== held.dueAt + SHORTEST_TTL_WITH_CONSUMER_MS) return;
  held.expiresAt = Math.min(held.expiresAt, expiryOf(held.dueAt, settings.ttlMs, message) ?? held.expiresAt);
}
