import { readDeliveryList } from "../../../contract/delivery-list.ts";
import { readMessagesWithKey } from "../../../db/insight/find-messages.ts";
import { readOperationRefs } from "../../../db/operations/items.ts";
import { readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import { isWithin } from "../../../domain/filter.ts";
import type { MessageRef } from "../../../domain/message.ts";
import type { Scope } from "../../insight/scope.ts";
import { findContent, MOST_READ_BYTES } from "../content/find-content.ts";
import { type ContentFilter, filtersContent, whichMatch, withinBytes } from "../content/matching.ts";
import { highestFirst, past, type ScanStep, type Search } from "./search.ts";

const LOOK_UPS = 2000;

export function deliveriesOf(view: Queryable, scope: Scope, messages: readonly MessageRef[]): Promise<Delivery[]> {
  const refs = messages.flatMap(({ id, topicId }) =>
    scope.groupsOf(topicId).map((group) => ({ groupId: group.id, messageId: id })),
  );
  return readDeliveries(view, refs);
}

function messagesAtOnce({ scope, wanted }: Search): number {
  return Math.ceil(Math.min(wanted, LOOK_UPS / scope.fanOut));
}

/** `messages` are all that matter down to `low`, unless there are so many that they may have been cut short. */
async function stepOf(search: Search, messages: MessageRef[], low: number): Promise<ScanStep> {
  const deliveries = (await deliveriesOf(search.view, search.scope, messages)).sort(highestFirst);
  return { deliveries, reached: past(messages[messagesAtOnce(search) - 1]?.id ?? low) };
}

export async function* byKey(search: Search, key: string): AsyncGenerator<ScanStep> {
  const { view, scope, low } = search;
  for (let high = search.below.messageId; high >= low; ) {
    const messages = await readMessagesWithKey(view, key, scope.topicIds, { low, high }, messagesAtOnce(search));
    const step = await stepOf(search, messages, low);
    yield step;
    high = step.reached.messageId - 1;
  }
}

export async function* byContent(search: Search): AsyncGenerator<ScanStep> {
  const { view, scope, filter } = search;
  const range = { low: search.low, high: search.below.messageId };
  for await (const { messages, low } of findContent(view, scope.topicIds, filter, range, messagesAtOnce(search)))
    yield await stepOf(search, messages, low);
}

export async function* byList(search: Search, list: string): AsyncGenerator<ScanStep> {
  const heads = await readMessageHeads(
    search.view,
    (readDeliveryList(list) ?? []).map(({ id }) => Number(id)),
  );
  const messages = [...heads.values()].filter(({ id }) => id <= search.below.messageId).sort((a, b) => b.id - a.id);
  while (messages.length > 0) yield await stepOf(search, messages.splice(0, messagesAtOnce(search)), search.low);
}

export async function* byOperation(search: Search, operationId: number): AsyncGenerator<ScanStep> {
  const { view, scope, filter, low } = search;
  const limit = Math.max(search.wanted, 200);
  for (let below = search.below; below.messageId >= low; ) {
    const refs = await readOperationRefs(view, operationId, filter.outcome, low, below, limit);
    const visible = refs.filter(({ groupId }) => scope.groups.has(groupId));
    below = refs[limit - 1] ?? past(low - 1);
    yield { deliveries: (await readDeliveries(view, visible)).sort(highestFirst), reached: below };
  }
}

/** Checks those parts of a filter that need the message. Large bodies cut a step into several. */
export async function* matchingMessages(
  { view, filter }: Search,
  content: ContentFilter,
  step: ScanStep,
): AsyncGenerator<ScanStep> {
  const { key, from, to } = filter;
  if ((key ?? from ?? to) === undefined && !filtersContent(content)) return yield step;
  const ids = [...new Set(step.deliveries.map(({ messageId }) => messageId))];
  const heads = await readMessageHeads(view, ids);
  const matching = ids
    .flatMap((id) => heads.get(id) ?? [])
    .filter((head) => (key === undefined || head.key === key) && isWithin(head.publishedAt, from, to));
  for (const some of withinBytes(matching, MOST_READ_BYTES)) {
    const kept = await whichMatch(view, some, content);
    yield {
      deliveries: step.deliveries.filter(({ messageId }) => kept.has(messageId)),
      reached: past(some.at(-1)?.id ?? step.reached.messageId),
    };
  }
  yield { deliveries: [], reached: step.reached };
}
