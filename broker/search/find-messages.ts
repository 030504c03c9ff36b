import { groupedBy } from "../../contract/lists.ts";
import type { FoundMessage } from "../../contract/look/deliveries.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readLastId, readMessagesWithKey, readPublishTime } from "../../db/insight/find-messages.ts";
import type { IdRange } from "../../db/queue/windows.ts";
import type { Queryable } from "../../db/session.ts";
import type { MessageRef } from "../../domain/message.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import type { Scope } from "../insight/scope.ts";
import { type ContentStep, findContent } from "./content/find-content.ts";
import type { ContentFilter } from "./content/matching.ts";
import { factsOf, previewsOf } from "./present.ts";
import { deliveriesOf } from "./scan/by-message.ts";
import { PAGE_MS, type PageRequest, scopeOfFilter } from "./scan/scan.ts";

const MOST_DELIVERIES = 20_000;

export async function presentFound(
  view: Queryable,
  actor: Actor,
  scope: Scope,
  messages: readonly MessageRef[],
): Promise<FoundMessage[]> {
  const [previews, deliveries] = await Promise.all([
    previewsOf(
      view,
      actor,
      scope,
      messages.map(({ id }) => id),
    ),
    deliveriesOf(view, scope, messages),
  ]);
  const byMessage = groupedBy(deliveries, ({ messageId }) => messageId);
  return messages.flatMap(({ id }) => {
    const preview = previews.get(id);
    return preview
      ? { ...preview, deliveries: (byMessage.get(id) ?? []).map((delivery) => factsOf(scope, delivery)) }
      : [];
  });
}

/** Stops at `wanted` messages, or when the time for a page is up. */
export async function collectContent(
  view: Queryable,
  topicIds: readonly number[],
  filter: ContentFilter,
  range: IdRange,
  wanted: number,
): Promise<ContentStep> {
  const stopAt = performance.now() + PAGE_MS;
  const messages: MessageRef[] = [];
  let steps = 0;
  for await (const step of findContent(view, topicIds, filter, range, wanted)) {
    messages.push(...step.messages);
    // The first two steps are all that an index needs, however busy the server is.
    if (messages.length >= wanted || (++steps >= 2 && performance.now() > stopAt)) return { messages, low: step.low };
  }
  return { messages, low: range.low };
}

/** By key, or by the value of a field. It also finds messages that have no delivery. */
export async function findMessages(
  ground: Ground,
  actor: Actor,
  {
    key,
    cursor,
    limit: asked,
    ...filter
  }: { key?: string; topic?: string; field?: string; equals?: string } & PageRequest,
): Promise<{ messages: FoundMessage[]; nextCursor: string | null; searchedBackTo: string | null }> {
  authorize(actor, "read", filter.topic);
  const scope = await scopeOfFilter(ground, actor, filter);
  return ground.db.snapshot(async (view) => {
    const range = { low: 0, high: cursor === undefined ? await readLastId(view) : readCursor(cursor, "high").high };
    const { messages, low } =
      key === undefined
        ? await collectContent(view, scope.topicIds, filter, range, asked + 1)
        : { messages: await readMessagesWithKey(view, key, scope.topicIds, range, asked + 1), low: 0 };
    const fanOut = Math.max(1, ...messages.map(({ topicId }) => scope.groupsOf(topicId).length));
    const limit = Math.min(asked, Math.ceil(MOST_DELIVERIES / fanOut));
    const next = messages[limit]?.id ?? low - 1;
    return {
      messages: await presentFound(view, actor, scope, messages.slice(0, limit)),
      nextCursor: next > 0 ? writeCursor(next) : null,
      searchedBackTo: isoTimeOrNull(await readPublishTime(view, next + 1)),
    };
  });
}
