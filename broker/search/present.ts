import { StringDecoder } from "node:string_decoder";
import type { DeliveryFacts, FailureFacts, MessagePreview } from "../../contract/look/deliveries.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type FailureRow, readLastFailures } from "../../db/causes/last-failures.ts";
import { readPreviews } from "../../db/insight/find-messages.ts";
import type { Queryable } from "../../db/session.ts";
import { type Delivery, type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { Actor } from "../access/actor.ts";
import { errorTitle } from "../error-text/error-title.ts";
import type { Scope } from "../insight/scope.ts";

const PREVIEW_BYTES = 256;
const ERROR_CHARACTERS = 300;

export function factsOf(scope: Scope, delivery: Delivery): DeliveryFacts {
  return {
    group: scope.groups.get(delivery.groupId)?.name ?? "",
    state: delivery.state,
    archived: delivery.archivedAt !== null,
    attempts: delivery.attempts,
    generation: delivery.generation,
    deadReason: delivery.deadReason,
    dueAt: isoTime(delivery.dueAt),
    blocked: delivery.blocked,
    lastAttemptAt: isoTimeOrNull(delivery.attemptedAt),
    consumer: delivery.consumer,
    version: delivery.version,
    fingerprint: delivery.fingerprint,
  };
}

/** Of those messages that exist and are in the scope. */
export async function previewsOf(
  view: Queryable,
  actor: Actor,
  scope: Scope,
  ids: readonly number[],
): Promise<Map<number, MessagePreview>> {
  const previews = new Map<number, MessagePreview>();
  for (const { id, topicId, publishedAt, key, fields, size, start } of (await readPreviews(view, ids)).values()) {
    const topic = scope.topics.get(topicId);
    if (!topic) continue;
    const binary = fields?.binary === true;
    previews.set(id, {
      id: String(id),
      topic: topic.name,
      publishedAt: isoTime(publishedAt),
      key,
      routingKey: fields?.routingKey ?? null,
      size,
      binary,
      diedIn: fields?.death?.first.group,
      // The decoder holds back a character that the cut went through.
      preview: actor.seesBodies && !binary ? new StringDecoder("utf8").write(start.subarray(0, PREVIEW_BYTES)) : null,
    });
  }
  return previews;
}

export function presentFailure(row: FailureRow | undefined, characters = ERROR_CHARACTERS): FailureFacts {
  const error = row?.error ?? null;
  return {
    // Cut by whole characters.
    lastError:
      error && error.length > characters ? [...error.slice(0, 2 * characters)].slice(0, characters).join("") : error,
    lastErrorTitle: error && errorTitle(error),
    lastFailure: row?.kind ?? null,
  };
}

/** Reads what went wrong last with these deliveries, and returns a way to present each. */
export async function failuresOf(
  view: Queryable,
  deliveries: readonly Delivery[],
  characters = ERROR_CHARACTERS,
): Promise<(ref: DeliveryRef) => FailureFacts> {
  const failed = deliveries.filter(({ fingerprint }) => fingerprint !== null);
  const rows = await readLastFailures(view, failed);
  return (ref) => presentFailure(rows.get(refKey(ref)), characters);
}
