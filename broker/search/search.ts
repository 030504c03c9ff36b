import { isBodyField } from "../../contract/fields.ts";
import type { SearchMatch, SearchResult } from "../../contract/look/search.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readMessagesWithKey, readOldestPublishTime } from "../../db/insight/find-messages.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import { type IndexedField, readIndexedFields } from "../../db/search/fields.ts";
import { readFieldsWithValues } from "../../db/search/values.ts";
import type { Queryable } from "../../db/session.ts";
import type { MessageRef } from "../../domain/message.ts";
import type { Actor } from "../access/actor.ts";
import type { Ground } from "../ground/ground.ts";
import { readableScope, type Scope } from "../insight/scope.ts";
import { indexKeysOf } from "./content/value-index.ts";
import { collectContent, presentFound } from "./find-messages.ts";
import { type Readings, readingsOf, type Term } from "./search-terms.ts";

const MOST_FOUND = 20;
const MOST_FIELD_SEARCHES = 50;
/** As in `orderNo=SO-1` or `order SO-1`. Where nothing is found, the answer names the value alone. */
const ONE_LABEL = /^[\p{L}_.-]+["']?\s*[=:：\s]\s*["']?(?=[\w.@+-]*[\d@][\w.@+-]*$)/u;
const ALL_IDS = { low: 0, high: Number.MAX_SAFE_INTEGER };

/** One more than `MOST_FOUND` at most. */
interface Found extends SearchMatch {
  messages: MessageRef[];
}

interface Lookup {
  view: Queryable;
  scope: Scope;
  /** Those that the actor may search. */
  fields: IndexedField[];
}

async function byId({ view, scope }: Lookup, terms: readonly Term[]): Promise<Found[]> {
  const heads = await readMessageHeads(
    view,
    terms.filter(({ asId }) => asId !== "no").map(({ text }) => Number(text)),
  );
  return [...heads.values()]
    .filter(({ topicId }) => scope.topics.has(topicId))
    .map((head) => ({ by: "id", term: String(head.id), field: null, messages: [head] }));
}

function byKey({ view, scope }: Lookup, terms: readonly Term[]): Promise<Found[]> {
  return Promise.all(
    terms.map(async ({ text }) => {
      const messages = await readMessagesWithKey(view, text, scope.topicIds, ALL_IDS, MOST_FOUND + 1);
      return { by: "key", term: text, field: null, messages };
    }),
  );
}

/** Only as far back as the index reaches, so that it never scans. */
async function byField({ view, scope, fields }: Lookup, terms: readonly Term[]): Promise<Found[]> {
  if (fields.length === 0) return [];
  const keys = terms.flatMap(({ text }) => indexKeysOf(text).map((key) => ({ key, term: text })));
  const hits = await readFieldsWithValues(
    view,
    scope.topicIds,
    keys.map(({ key }) => key),
  );
  const searches = new Map(
    hits.flatMap(({ topicId, field, index }) => {
      const indexed = fields.find((one) => one.topicId === topicId && one.field === field);
      const equals = keys[index]?.term ?? "";
      return indexed ? [[`${topicId} ${field} ${equals}`, { ...indexed, equals }] as const] : [];
    }),
  );
  return Promise.all(
    [...searches.values()].slice(0, MOST_FIELD_SEARCHES).map(async ({ topicId, field, equals, indexedFrom }) => {
      const range = { ...ALL_IDS, low: indexedFrom ?? 0 };
      const { messages } = await collectContent(view, [topicId], { field, equals }, range, MOST_FOUND + 1);
      return { by: "field", term: equals, field, messages };
    }),
  );
}

async function lookUp(lookup: Lookup, terms: readonly Term[]): Promise<Found[]> {
  if (terms.length === 0) return [];
  const found = await Promise.all([byId, byKey, byField].map((by) => by(lookup, terms)));
  return found.flat().filter(({ messages }) => messages.length > 0);
}

/** The first reading that finds anything. Of a log line's parts, those that many messages share give way to rare ones. */
async function bestReading(
  lookup: Lookup,
  readings: Readings,
): Promise<{ found: Found[]; certainty: SearchResult["certainty"] }> {
  const labelled = ({ by, term }: Found, terms: Term[]): boolean =>
    by === "id" && terms.some(({ text, asId }) => text === term && asId === "labelled");
  const whole = await lookUp(lookup, readings.whole);
  if (whole.length > 0) {
    const literal = readings.whole.find(({ text }) => whole.some(({ by, term }) => by !== "id" && term === text));
    const found = whole.filter(({ by, term }) => by === "id" || term === literal?.text);
    return { found, certainty: literal || found.some((one) => labelled(one, readings.whole)) ? "exact" : "likely" };
  }
  const likely = await lookUp(lookup, readings.likely);
  const named = likely.filter((one) => labelled(one, readings.likely));
  if (named.length > 0) return { found: named, certainty: "exact" };
  const all = likely.length > 0 ? likely : await lookUp(lookup, readings.loose);
  const rare = all.filter(({ messages }) => messages.length <= MOST_FOUND);
  const found = (rare.length > 0 ? rare : all).sort(
    (a, b) => Number(a.by === "id") - Number(b.by === "id") || a.messages.length - b.messages.length,
  );
  return { found, certainty: likely.length > 0 ? "likely" : "loose" };
}

/** Names that hold the term in any case; an exact one first. */
function withName<Item extends { name: string }>(items: Iterable<Item>, term: string): Item[] {
  return [...items]
    .filter(({ name }) => term !== "" && name.toLowerCase().includes(term.toLowerCase()))
    .sort((a, b) => Number(b.name === term) - Number(a.name === term) || a.name.length - b.name.length)
    .slice(0, MOST_FOUND);
}

export async function search(ground: Ground, actor: Actor, typed: string): Promise<SearchResult> {
  const scope = await readableScope(ground, actor);
  const readings = readingsOf(typed);
  const name = readings.whole.at(-1)?.text.trim() ?? "";
  const topics = withName(scope.topics.values(), name).map((topic) => topic.name);
  const groups = withName(scope.groups.values(), name).map((group) => ({ topic: group.topicName, group: group.name }));
  const keptFor = [...scope.topics.values()].map(({ settings }) => settings.archiveAfterMs + settings.deleteAfterMs);
  return ground.db.snapshot(async (view) => {
    const [indexed, oldestAt] = await Promise.all([
      readIndexedFields(view, scope.topicIds),
      readOldestPublishTime(view, scope.topicIds),
    ]);
    const fields = indexed.filter(({ field }) => actor.seesBodies || !isBodyField(field));
    const { found, certainty } = await bestReading({ view, scope, fields }, readings);
    const matchOf = new Map<number, MessageRef & SearchMatch>();
    for (const { messages, ...match } of found)
      for (const { id, topicId } of messages) if (!matchOf.has(id)) matchOf.set(id, { id, topicId, ...match });
    const matches = [...matchOf.values()];
    const messages = await presentFound(view, actor, scope, matches.slice(0, MOST_FOUND));
    const [first, leftOut] = [found.find(({ by }) => by !== "id") ?? found[0], matches[MOST_FOUND]];
    return {
      term: first?.term ?? (topics.length + groups.length > 0 ? name : name.replace(ONE_LABEL, "")),
      certainty,
      messages: messages.map((message) => {
        const { by = "id", term = "", field = null } = matchOf.get(Number(message.id)) ?? {};
        return { ...message, matchedBy: by, match: { by, term, field } };
      }),
      moreMessages: leftOut !== undefined,
      more: leftOut ? { by: leftOut.by, term: leftOut.term, field: leftOut.field } : null,
      topics,
      groups,
      searchFields: [...new Set(fields.map(({ field }) => field))],
      indexing: fields.some(({ indexedFrom }) => indexedFrom !== 0),
      oldestMessageAt: isoTimeOrNull(oldestAt),
      keptForMs: keptFor.length > 0 ? keptFor.reduce((least, ms) => Math.min(least, ms)) : null,
    };
  });
}
