import { TOPIC_EXCHANGE } from "../../../contract/amqp.ts";
import type { DeadReason } from "../../../contract/states.ts";
import { hasCycle, recordDeath } from "../../../domain/amqp/deaths.ts";
import { changeProperties } from "../../../domain/amqp/properties.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import {
  type DeathRecord,
  type MessageFields,
  propertiesOf,
  type StoredMessage,
  unpackFields,
  wirePropertiesOf,
} from "../../../domain/message.ts";
import type { CachedTopic } from "../catalog/cache.ts";
import type { Draft } from "./draft.ts";
import { type Routed, route } from "./routing.ts";

const RABBITMQ_REASONS = { rejected: "rejected", expired: "expired", overflow: "maxlen", exhausted: "delivery_limit" };

/** A message again, with other fields. It keeps no delay, TTL or retries of its own. */
function draftOfCopy({ body, size, key, fields }: StoredMessage, own: MessageFields): Draft {
  const { binary, orderKey, priority, fairKey } = fields ?? {};
  const all = unpackFields({ binary, orderKey, priority, fairKey, ...own });
  return { body: binary ? body : body.toString(), size, key, fields: all };
}

/**
 * Routes a queue's dead letter through its dead-letter exchange, with its `x-death`. It leaves out queues in a cycle.
 * `first` is the earlier death that counts as its first, if any does.
 */
export function routeDeadLetter(
  topic: CachedTopic,
  message: StoredMessage,
  group: StoredGroup,
  reason: DeadReason,
  first: DeathRecord["first"] | undefined,
  now: number,
): Routed {
  const { exchange = "", routingKey: newKey = null } = group.queue?.rules.deadLetter ?? {};
  const { routingKey = "", cc, bcc, death: earlier, exchange: from = TOPIC_EXCHANGE } = message.fields ?? {};
  const { headers: before, expiration } = propertiesOf(message);
  const death = {
    queue: group.name,
    reason: RABBITMQ_REASONS[reason],
    exchange: from,
    routingKeys: [routingKey, ...(cc ?? [])],
  };
  const headers = recordDeath(before, { ...death, at: now, expiration }, earlier !== undefined);
  const expired = reason === "expired" || undefined;
  const draft = draftOfCopy(message, {
    exchange: exchange === TOPIC_EXCHANGE ? undefined : exchange,
    ...(newKey === null ? { routingKey, cc, bcc } : { routingKey: newKey }),
    amqp: changeProperties(wirePropertiesOf(message), { headers, expiration: undefined }).toString("base64"),
    death: {
      originId: message.id,
      topic: topic.name,
      group: group.name,
      reason,
      first: first ?? { group: group.name, exchange: from, routingKey, expired },
    },
  });
  const copy = route(topic, draft, now);
  if (reason !== "rejected") copy.groups = copy.groups.filter(({ name }) => !hasCycle(headers, name));
  return copy;
}

/** Sends a dead letter back from `group` to the queue of its first death, under the exchange and key that it had there. */
export function routeReturn(topic: CachedTopic, message: StoredMessage, group: StoredGroup, now: number): Routed {
  const { death, amqp } = message.fields ?? {};
  const { first } = death as DeathRecord;
  const draft = draftOfCopy(message, {
    exchange: first.exchange === TOPIC_EXCHANGE ? undefined : first.exchange,
    routingKey: first.routingKey,
    onlyGroups: [first.group],
    amqp,
    death: { originId: message.id, topic: topic.name, group: group.name, reason: "forwarded", first },
  });
  return route(topic, draft, now);
}
