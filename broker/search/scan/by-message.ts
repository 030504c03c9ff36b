import {
  type MessageRef,
  measureStretch,
  readMessagesWithKey,
  readMessagesWithText,
  readOperationRefs,
  whichContain,
} from "../../../db/insight/find-messages.ts";
import { readDeliveries } from "../../../db/queue/find-deliveries.ts";
import { readMessageHeads } from "../../../db/queue/messages.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Delivery } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";
import type { Scope } from "../../insight/scope.ts";
import { highestFirst, isWithin, past, type Search, type Stretch } from "./search.ts";

const LOOK_UPS = 2000;
const MOST_MESSAGES = 20_000;
const MOST_BYTES = 16 << 20;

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
async function stretchOf(search: Search, messages: MessageRef[], low: number): Promise<Stretch> {
  const deliveries = (await deliveriesOf(search.view, search.scope, messages)).sort(highestFirst);
  return { deliveries, reached: past(messages[messagesAtOnce(search) - 1]?.id ?? low) };
}

export async function* byKey(search: Search, key: string): AsyncGenerator<Stretch> {
  const { view, scope, low } = search;
  for (let high = search.below.messageId; high >= low; ) {
    const messages = await readMessagesWithKey(view, key, scope.topicIds, { low, high }, messagesAtOnce(search));
    const stretch = await stretchOf(search, messages, low);
    yield stretch;
    high = stretch.reached.messageId - 1;
  }
}

export async function* byText(search: Search, text: string): AsyncGenerator<Stretch> {
  const { view, scope } = search;
  let length = 2000;
  for (let high = search.below.messageId; high >= search.low; ) {
    const { low, bytes } = await measureStretch(view, scope.topicIds, { low: search.low, high }, length);
    length = Math.min(MOST_MESSAGES, Math.ceil((length * MOST_BYTES) / (2 * bytes + 1)));
    if (bytes > MOST_BYTES) continue;
    const messages = await readMessagesWithText(view, text, scope.topicIds, { low, high }, messagesAtOnce(search));
    const stretch = await stretchOf(search, messages, low);
    yield stretch;
    high = stretch.reached.messageId - 1;
  }
}

export async function* byOperation(search: Search, operationId: number): AsyncGenerator<Stretch> {
  const { view, scope, filter, low } = search;
  const limit = Math.max(search.wanted, 200);
  for (let below = search.below; below.messageId >= low; ) {
    const refs = await readOperationRefs(view, operationId, filter.outcome, low, below, limit);
    const visible = refs.filter(({ groupId }) => scope.groups.has(groupId));
    below = refs[limit - 1] ?? past(low - 1);
    yield { deliveries: (await readDeliveries(view, visible)).sort(highestFirst), reached: below };
  }
}

/** Cuts messages into runs whose bodies just reach a size. */
export function* withinBytes(messages: readonly MessageHead[], mostBytes: number): Generator<number[]> {
  let ids: number[] = [];
  let bytes = 0;
  for (const { id, size } of messages) {
    ids.push(id);
    bytes += size;
    if (bytes < mostBytes) continue;
    yield ids;
    ids = [];
    bytes = 0;
  }
  if (ids.length > 0) yield ids;
}

/** Checks those parts of a filter that need the message. Large bodies cut a stretch into several. */
export async function* matchingMessages({ view, filter }: Search, stretch: Stretch): AsyncGenerator<Stretch> {
  const { key, text, from, to } = filter;
  if ((key ?? text ?? from ?? to) === undefined) return yield stretch;
  const ids = [...new Set(stretch.deliveries.map(({ messageId }) => messageId))];
  const heads = await readMessageHeads(view, ids);
  const matching = ids
    .flatMap((id) => heads.get(id) ?? [])
    .filter((head) => (key === undefined || head.key === key) && isWithin(head.publishedAt, from, to));
  for (const some of withinBytes(matching, MOST_BYTES)) {
    const kept = text === undefined ? new Set(some) : await whichContain(view, some, text);
    yield {
      deliveries: stretch.deliveries.filter(({ messageId }) => kept.has(messageId)),
      reached: past(Math.min(...some)),
    };
  }
  yield { deliveries: [], reached: stretch.reached };
}
