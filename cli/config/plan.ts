import type { RuleKind } from "../../contract/alert-kinds.ts";
import type { Api } from "../broker-api.ts";
import { readTopicBacklog } from "./backlog.ts";
import { DEFAULTS, queueGroupDefaults, ruleDefaults } from "./defaults.ts";
import {
  type BrokerItem,
  type FileItem,
  type Item,
  isSameSetting,
  itemKey,
  KINDS,
  type Kind,
  type Settings,
} from "./items.ts";
import { neededKeys } from "./needed.ts";

export interface Change extends Omit<Item, "settings"> {
  /** `keep` is a removal that would lose a backlog. */
  action: "create" | "update" | "remove" | "keep";
  /** The settings that change: what each is, and what it becomes. */
  before: Settings;
  after: Settings;
  backlog?: string;
  wanted?: FileItem;
  current?: BrokerItem;
}

/** Both by `itemKey`. */
export interface Sides {
  file: ReadonlyMap<string, FileItem>;
  broker: ReadonlyMap<string, BrokerItem>;
}

/** What the file or else the broker has under a name. */
export function lookUp({ file, broker }: Sides, kind: Kind, topic: string | null, name: unknown): Item | undefined {
  const key = itemKey({ kind, topic, name: String(name) });
  return file.get(key) ?? broker.get(key);
}

function defaultsOf(
  sides: Sides,
  { kind, topic, name, settings }: FileItem,
  current: BrokerItem | undefined,
): Settings {
  if (current) return current.defaults;
  if (kind === "alert rule") return ruleDefaults(settings.kind as RuleKind);
  const queue = kind === "group" && lookUp(sides, "queue", topic, name);
  return queue ? queueGroupDefaults(queue.settings.arguments as Settings) : DEFAULTS[kind];
}

/** As in a PUT, null stands for the default, and a stream keeps its number of partitions unless that is given. */
function completed({ settings }: FileItem, defaults: Settings, current: BrokerItem | undefined): Settings {
  const wanted = { ...defaults };
  for (const [field, value] of Object.entries(settings)) if (value !== null) wanted[field] = value;
  const [stream, present] = [wanted.stream, current?.settings.stream] as (Settings | null | undefined)[];
  if (stream) wanted.stream = { ...stream, partitions: stream.partitions ?? present?.partitions ?? 1 };
  return wanted;
}

function changeOf(sides: Sides, wanted: FileItem): Change[] {
  const { kind, topic, name } = wanted;
  const current = sides.broker.get(itemKey(wanted));
  const defaults = defaultsOf(sides, wanted, current);
  const present = current?.settings ?? defaults;
  // What the broker does not show, such as a group's `from`, counts only when the item is created.
  const differing = Object.entries(completed(wanted, defaults, current)).filter(([field, value]) =>
    field in present ? !isSameSetting(field, value, present[field]) : !current,
  );
  if (current && differing.length === 0) return [];
  const before = Object.fromEntries(current ? differing.map(([field]) => [field, present[field]]) : []);
  const after = Object.fromEntries(differing);
  return [{ action: current ? "update" : "create", kind, topic, name, before, after, wanted, current }];
}

/** A queue is also a group, whose settings go back to their defaults if the file lists the queue alone. */
function groupsOfQueues({ file, broker }: Sides): FileItem[] {
  return [...file.values()].flatMap((item) => {
    const group = { ...item, kind: "group" as const, settings: {} };
    const key = itemKey(group);
    return item.kind === "queue" && broker.has(key) && !file.has(key) ? [group] : [];
  });
}

/** What must be created or changed, in an order in which each finds what it needs. */
export function planChanges(sides: Sides): Change[] {
  const changes = [...sides.file.values(), ...groupsOfQueues(sides)].flatMap((item) => changeOf(sides, item));
  return changes.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

/** What the broker has and the file lacks. A topic stands for all that it contains. */
export async function planRemovals(api: Api, { file, broker }: Sides, force: boolean): Promise<Change[]> {
  const needed = neededKeys(file, broker);
  const contents = new Map<string | null, BrokerItem[]>();
  for (const item of broker.values()) contents.get(item.topic)?.push(item) ?? contents.set(item.topic, [item]);
  const removals: Change[] = [];
  for (const [key, current] of broker) {
    const { kind, topic, name } = current;
    const isListed = topic === null || file.has(itemKey({ kind: "topic", topic, name: topic }));
    const goesWithQueue = kind === "group" && broker.has(itemKey({ kind: "queue", topic, name }));
    if (needed.has(key) || current.temporary || goesWithQueue || !(isListed || kind === "topic")) continue;
    const backlog =
      kind === "topic" ? await readTopicBacklog(api, current, contents.get(topic) ?? []) : current.backlog;
    removals.push({
      action: backlog && !force ? "keep" : "remove",
      kind,
      topic,
      name,
      before: {},
      after: {},
      backlog,
      current,
    });
  }
  return removals.sort((a, b) => KINDS.indexOf(b.kind) - KINDS.indexOf(a.kind));
}
