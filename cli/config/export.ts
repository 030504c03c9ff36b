import { stringify } from "yaml";
import { type BrokerItem, isSameSetting, itemKey, type Kind, type Settings } from "./items.ts";

const SECTIONS = { group: "groups", schedule: "schedules", policy: "policies", exchange: "exchanges", queue: "queues" };

/** Those that differ from what leaving them out would give. */
function statedSettings({ kind, settings, defaults }: BrokerItem): Settings {
  const isStated = ([field, value]: [string, unknown]): boolean => {
    if (field === "paused") return value === true;
    // A queue's arguments or its policy decide those settings of its group that have no default.
    return field in defaults ? !isSameSetting(field, value, defaults[field]) : kind !== "group";
  };
  return Object.fromEntries(Object.entries(settings).filter(isStated));
}

/** The file that describes these items. It is sorted, so that two exports can be compared. */
export function exportText(broker: ReadonlyMap<string, BrokerItem>): string {
  const byName = [...broker.values()].filter(({ temporary }) => !temporary).sort((a, b) => (a.name < b.name ? -1 : 1));
  const ofKind = (kind: Kind): BrokerItem[] => byName.filter((item) => item.kind === kind);
  // Maps, since an object would put names that are numbers first.
  const topics = new Map(ofKind("topic").map((item) => [item.topic, statedSettings(item)]));
  for (const [kind, section] of Object.entries(SECTIONS)) {
    for (const item of ofKind(kind as Kind)) {
      const [topic = {}, settings] = [topics.get(item.topic), statedSettings(item)];
      const isQueue = kind === "group" && broker.has(itemKey({ ...item, kind: "queue" }));
      if (isQueue && Object.keys(settings).length === 0) continue;
      topic[section] ??= new Map();
      (topic[section] as Map<string, Settings>).set(item.name, settings);
    }
  }
  for (const item of ofKind("binding")) {
    const topic = topics.get(item.topic) ?? {};
    topic.bindings ??= [];
    (topic.bindings as Settings[]).push(statedSettings(item));
  }
  const alertRules = ofKind("alert rule").map(statedSettings);
  // Quotes also what an older YAML reader would take for a boolean or a time, and text that a block would change.
  const options = { lineWidth: 0, blockQuote: false, aliasDuplicateObjects: false, compat: "yaml-1.1" };
  return stringify({ topics, ...(alertRules.length > 0 && { alertRules }) }, options);
}
