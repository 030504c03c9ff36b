import { retryDelayMs as delayOfRetry } from "@/contract/backoff.ts";
import { GROUP_DEFAULTS, type Group, type GroupChangeInput, type GroupSettings } from "@/contract/groups.ts";
import { TOPIC_DEFAULTS, type Topic, type TopicChangeInput } from "@/contract/topics.ts";
import { brokerNow } from "../data/broker-clock.ts";
import type { risks } from "../text/areas/risks.ts";
import type { Format } from "../text/format.ts";
import { countUnfinished } from "./count-unfinished.ts";

/** Something that a save will do and its user may not expect, as a text of the catalogue with its arguments. */
export interface Risk {
  text: keyof (typeof risks)["en"];
  values?: Record<string, string | number>;
  /** It is often meant, so it is said but needs no confirmation. */
  mild?: true;
}

const TTL_FIELDS = ["ttlMs", "maxRetries", "backoff", "retryDelayMs", "maxRetryDelayMs"];

/** Any text is a valid pattern. These were most likely meant as something else, and then match nothing. */
export function patternRisks(patterns: readonly string[] | null | undefined): Risk[] {
  return (patterns ?? []).flatMap((pattern): Risk[] => {
    const words = pattern === "" ? [] : pattern.split(".");
    const values = { pattern: `“${pattern}”` };
    if (/[\s,;|，；、]/.test(pattern)) return [{ text: "several", values }];
    if (/^["'“‘]|[。．]/.test(pattern) || words.some((word) => word === ">" || word === "+"))
      return [{ text: "foreignSyntax", values }];
    if (words.some((word) => word !== "*" && word !== "#" && /[*#＊＃]/.test(word)))
      return [{ text: "wildcardInWord", values }];
    return words.includes("") ? [{ text: "emptyWord", values }] : [];
  });
}

function retryRisks(group: Group, change: GroupChangeInput, format: Format): Risk[] {
  const {
    backoff = group.backoff,
    retryDelayMs = group.retryDelayMs,
    maxRetryDelayMs = group.maxRetryDelayMs,
  } = change;
  const [first, longest] = [
    retryDelayMs ?? GROUP_DEFAULTS.retryDelayMs,
    maxRetryDelayMs ?? GROUP_DEFAULTS.maxRetryDelayMs,
  ];
  const touched = ["backoff", "retryDelayMs", "maxRetryDelayMs"].some((field) => field in change);
  if (!touched || backoff === "levels" || first <= longest) return [];
  return [{ text: "firstRetry", values: { first: format.duration(first), longest: format.duration(longest) } }];
}

/** A retry that would come after the time to live never comes. */
function ttlRisks(group: Group, change: GroupChangeInput, format: Format): Risk[] {
  const touched = Object.entries(change).filter(([field]) => TTL_FIELDS.includes(field));
  const next = touched.map(([field, value]) => [field, value ?? GROUP_DEFAULTS[field as keyof GroupSettings]]);
  const settings: GroupSettings = { ...group, ...Object.fromEntries(next), jitter: 0 };
  const [{ ttlMs, maxRetries }, firstMs] = [settings, delayOfRetry(settings, 1, 0)];
  if (touched.length === 0 || ttlMs === null || maxRetries === 0 || firstMs < ttlMs) return [];
  return [
    { text: "ttlBeforeRetry", values: { first: format.duration(firstMs), time: format.duration(ttlMs) }, mild: true },
  ];
}

function backlogRisks(group: Group, change: GroupChangeInput, format: Format): Risk[] {
  const { pending, dead } = group.counts;
  const unfinished = countUnfinished(group.counts);
  const { expiresAfterMs, ttlMs, maxLength: max = group.maxLength, overflow = group.overflow } = change;
  const found: Risk[] = [];
  if (expiresAfterMs && unfinished + dead > 0)
    found.push({ text: "idleDeletion", values: { time: format.duration(expiresAfterMs), unfinished, dead } });
  if (max && pending > max && ("maxLength" in change || "overflow" in change))
    found.push({ text: overflow === "reject" ? "overflowRefuses" : "overflowKills", values: { pending, max } });
  if (ttlMs && group.oldestPendingMs > ttlMs) {
    const values = { waited: format.duration(group.oldestPendingMs), time: format.duration(ttlMs) };
    found.push({ text: "shortTtl", values });
  }
  return found;
}

/** `targetGroups` are the groups of the topic that the change forwards to, if they are known. */
export function groupRisks(group: Group, change: GroupChangeInput, format: Format, targetGroups?: Group[]): Risk[] {
  const newPatterns = change.filter?.routingKeys?.filter((pattern) => !group.filter?.routingKeys?.includes(pattern));
  const found = [
    ...patternRisks(newPatterns),
    ...retryRisks(group, change, format),
    ...backlogRisks(group, change, format),
    ...ttlRisks(group, change, format),
  ];
  const topic = change.deadLetter?.topic;
  if (topic && !group.deadLetter && group.queue?.deadLetterExchange != null) found.push({ text: "overridesExchange" });
  if (topic === group.topic) return [...found, { text: "ownTopic" }];
  if (!topic || topic === group.deadLetter?.topic) return found;
  const back = targetGroups?.find(({ deadLetter }) => deadLetter?.topic === group.topic);
  if (back) found.push({ text: "forwardsBack", values: { topic, group: back.name } });
  if (targetGroups?.length === 0) found.push({ text: "unreadTopic", values: { topic }, mild: true });
  return found;
}

/** `largestBytes` is the size of the largest partition. */
export function topicRisks(topic: Topic, change: TopicChangeInput, format: Format, largestBytes: number): Risk[] {
  const { deleteAfterMs, stream } = change;
  const found: Risk[] = [];
  const keptMs = deleteAfterMs === null ? TOPIC_DEFAULTS.deleteAfterMs : (deleteAfterMs ?? topic.deleteAfterMs);
  // Nothing in the topic is older than this.
  const ageMs = brokerNow() - Date.parse(topic.createdAt);
  if (keptMs < Math.min(topic.deleteAfterMs, ageMs))
    found.push({ text: "deletesArchive", values: { time: format.duration(keptMs) } });
  if (/^(?:data\.|\$)|\[/.test(change.keyPath ?? "")) found.push({ text: "keyPathSyntax" });
  if (stream && !topic.stream) found.push({ text: "becomesStream", mild: true });
  const cuts = (limit: "maxAgeMs" | "maxBytes", now: number): boolean =>
    (stream?.[limit] ?? now) < Math.min(topic.stream?.[limit] ?? now, now);
  if (largestBytes > 0 && (cuts("maxAgeMs", ageMs) || cuts("maxBytes", largestBytes)))
    found.push({ text: "trimsStream" });
  return found;
}
