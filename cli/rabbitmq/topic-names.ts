import { DEFAULT_TOPIC } from "../../contract/amqp.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Name } from "../../contract/values.ts";

function isTopicName(name: string): boolean {
  return Name.safeParse(name).success;
}

function nearestTopicName(virtualHost: string): string {
  const cleaned = virtualHost.replace(/[^\p{L}\p{M}\p{N}_.:-]+/gu, "-").replace(/^[^\p{L}\p{N}]+|-+$/gu, "");
  return [...cleaned].slice(0, LIMITS.nameLength - 8).join("") || "vhost";
}

/** Gives each virtual host a topic of its own. A name that is already a topic's name is kept before any is made up. */
export function topicNames(virtualHosts: readonly string[], chosen: ReadonlyMap<string, string>): Map<string, string> {
  const topics = new Map<string, string>();
  const taken = new Set<string>();
  const give = (virtualHost: string, topic: string): void => {
    if (topics.has(virtualHost) || taken.has(topic)) return;
    topics.set(virtualHost, topic);
    taken.add(topic);
  };
  for (const [virtualHost, topic] of chosen) {
    if (!virtualHosts.includes(virtualHost)) {
      throw new Error(`The file has no virtual host "${virtualHost}". It has: ${virtualHosts.join(", ")}`);
    }
    if (!isTopicName(topic)) throw new Error(`"${topic}" ${Name.safeParse(topic).error?.issues[0]?.message}.`);
    if (taken.has(topic)) throw new Error(`Two virtual hosts cannot share the topic "${topic}".`);
    give(virtualHost, topic);
  }
  if (virtualHosts.includes("/")) give("/", DEFAULT_TOPIC);
  for (const virtualHost of virtualHosts.filter(isTopicName)) give(virtualHost, virtualHost);
  for (const virtualHost of virtualHosts.toSorted()) {
    const nearest = virtualHost === "/" ? DEFAULT_TOPIC : nearestTopicName(virtualHost);
    for (let copy = 1; !topics.has(virtualHost); copy++) give(virtualHost, copy === 1 ? nearest : `${nearest}-${copy}`);
  }
  return topics;
}
