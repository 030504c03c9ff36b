import type { FoundMessage, SearchResult } from "../../contract/look/deliveries.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { type MessageRef, readMessagesWithKey, readOldestPublishTime } from "../../db/insight/find-messages.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { Queryable } from "../../db/session.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { readCursor, writeCursor } from "../insight/cursor.ts";
import { groupedBy } from "../insight/rates.ts";
import { readableScope, type Scope } from "../insight/scope.ts";
import { factsOf, previewsOf } from "./present.ts";
import { deliveriesOf } from "./scan/by-message.ts";
import type { PageRequest } from "./scan/scan.ts";

const MOST_FOUND = 20;
const MOST_DELIVERIES = 20_000;
const ALL_IDS = { low: 0, high: Number.MAX_SAFE_INTEGER };

const WRAPPING = new Set(" \t\r\n\u00a0\u3000\u200b\ufeff\"'`“”‘’「」[](){}<>,;.，；。#");
const LABEL = /^(?:(?:msg|message|order)[ _.-]?)?(?:id|key)["']?\s*[=:：]|^(?:topic|group)["']?\s*[=:：]/i;

function unwrap(text: string): string {
  const characters = [...text];
  const inside = (character: string): boolean => !WRAPPING.has(character);
  return characters.slice(characters.findIndex(inside), characters.findLastIndex(inside) + 1).join("");
}

/** What may have been meant, the most literal first: a key may itself hold spaces, quotes or `id=`. */
export function readings(typed: string): string[] {
  const term = unwrap(unwrap(typed).replace(LABEL, ""));
  const narrow = term.normalize("NFKC");
  const digits = narrow.replace(/\s/g, "");
  return [...new Set([typed, typed.trim(), unwrap(typed), term, /^\d+$/.test(digits) ? digits : term])].filter(Boolean);
}

async function present(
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

export async function findMessages(
  ground: Ground,
  actor: Actor,
  { key, topic, cursor, ...page }: { key: string; topic?: string } & PageRequest,
): Promise<{ messages: FoundMessage[]; nextCursor: string | null }> {
  const scope = await readableScope(ground, actor, { topic });
  const range = { ...ALL_IDS, ...(cursor !== undefined && readCursor(cursor, "high")) };
  return ground.db.snapshot(async (view) => {
    const found = await readMessagesWithKey(view, key, scope.topicIds, range, page.limit + 1);
    const fanOut = Math.max(1, ...found.map(({ topicId }) => scope.groupsOf(topicId).length));
    const limit = Math.min(page.limit, Math.ceil(MOST_DELIVERIES / fanOut));
    const next = found[limit];
    return {
      messages: await present(view, actor, scope, found.slice(0, limit)),
      nextCursor: next ? writeCursor(next.id) : null,
    };
  });
}

/** Names that hold the term in any case; an exact one first. */
function named<Item extends { name: string }>(items: Iterable<Item>, term: string): Item[] {
  return [...items]
    .filter(({ name }) => term !== "" && name.toLowerCase().includes(term.toLowerCase()))
    .sort((a, b) => Number(b.name === term) - Number(a.name === term) || a.name.length - b.name.length)
    .slice(0, MOST_FOUND);
}

export async function search(ground: Ground, actor: Actor, typed: string): Promise<SearchResult> {
  const scope = await readableScope(ground, actor);
  const terms = readings(typed);
  const term = terms.at(-1)?.trim() ?? "";
  const keptFor = [...scope.topics.values()].map(({ settings }) => settings.archiveAfterMs + settings.deleteAfterMs);
  return ground.db.snapshot(async (view) => {
    const [withId, oldestAt, ...withKeys] = await Promise.all([
      readMessageHeads(view, /^\d{1,15}$/.test(term) ? [Number(term)] : []),
      readOldestPublishTime(view, scope.topicIds),
      ...terms.map((key) => readMessagesWithKey(view, key, scope.topicIds, ALL_IDS, MOST_FOUND + 1)),
    ]);
    const withKey = withKeys.find((messages) => messages.length > 0) ?? [];
    const others = withKey.slice(0, MOST_FOUND).filter(({ id }) => !withId.has(id));
    const messages = await present(view, actor, scope, [...withId.values(), ...others]);
    return {
      term: terms[withKeys.indexOf(withKey)] ?? term,
      messages: messages.map((message) => ({ ...message, matchedBy: withId.has(Number(message.id)) ? "id" : "key" })),
      moreMessages: withKey.length > MOST_FOUND,
      topics: named(scope.topics.values(), term).map(({ name }) => name),
      groups: named(scope.groups.values(), term).map(({ topicName, name }) => ({ topic: topicName, group: name })),
      oldestMessageAt: isoTimeOrNull(oldestAt),
      keptForMs: keptFor.length > 0 ? keptFor.reduce((least, ms) => Math.min(least, ms)) : null,
    };
  });
}
