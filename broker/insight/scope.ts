import { Problem } from "../../contract/problem.ts";
import type { GroupChoice } from "../../db/insight/watched-groups.ts";
import { readGroups, readTopics } from "../../db/queue/catalog.ts";
import type { StoredGroup, StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { requireGroup, requireTopic } from "../engine/catalog/lookup.ts";
import type { Ground } from "../ground/ground.ts";

const TOPICS_AT_ONCE = 500;

/** The live topics and groups that a question is about and that the asker may see. Readers look at nothing else. */
export class Scope {
  readonly topics: Map<number, StoredTopic>;
  readonly groups: Map<number, StoredGroup>;
  readonly topicIds: number[];
  readonly groupIds: number[];
  private readonly byTopic = new Map<number, StoredGroup[]>();

  constructor(topics: readonly StoredTopic[], groups: readonly StoredGroup[]) {
    this.topics = new Map(topics.map((topic) => [topic.id, topic]));
    this.groups = new Map(groups.map((group) => [group.id, group]));
    this.topicIds = [...this.topics.keys()];
    this.groupIds = [...this.groups.keys()];
    for (const topic of topics) this.byTopic.set(topic.id, []);
    for (const group of groups) this.byTopic.get(group.topicId)?.push(group);
  }

  groupsOf(topicId: number): StoredGroup[] {
    return this.byTopic.get(topicId) ?? [];
  }

  /** The most deliveries that one message can have. */
  get fanOut(): number {
    return [...this.byTopic.values()].reduce((most, groups) => Math.max(most, groups.length), 1);
  }
}

export interface About {
  topic?: string;
  group?: string;
}

/** These topics, or all if null, with their groups. */
async function scopeOfTopics(ground: Ground, names: readonly string[] | null): Promise<Scope> {
  const [topics, groups]: [StoredTopic[], StoredGroup[]] = [[], []];
  // In pages, so that other requests run between them.
  for (let page: StoredTopic[] | undefined; !page || page.length === TOPICS_AT_ONCE; topics.push(...page)) {
    page = await readTopics(ground.db, names, topics.at(-1)?.name, TOPICS_AT_ONCE);
    const ids = page.map(({ id }) => id);
    for (const group of await readGroups(ground.db, ids)) groups.push(group);
  }
  return new Scope(
    topics,
    groups.sort((a, b) => a.topicId - b.topicId),
  );
}

/** A group without a topic means every group of that name. Checks the actor's topics, but no right. */
export async function scopeOf(ground: Ground, actor: Actor, { topic, group }: About = {}): Promise<Scope> {
  if (topic === undefined) {
    const all = await scopeOfTopics(ground, actor.topics);
    if (group === undefined) return all;
    const groups = [...all.groups.values()].filter(({ name }) => name === group);
    return new Scope(
      groups.flatMap(({ topicId }) => all.topics.get(topicId) ?? []),
      groups,
    );
  }
  if (!coversTopic(actor, topic)) authorize(actor, "read", topic);
  const row = await requireTopic(ground, topic);
  const groups =
    group === undefined ? await readGroups(ground.db, [row.id]) : [await requireGroup(ground, topic, group)];
  return new Scope([row], groups);
}

/** The scope of a question that needs the right to read. */
export function readableScope(ground: Ground, actor: Actor, about: About = {}): Promise<Scope> {
  authorize(actor, "read", about.topic);
  return scopeOf(ground, actor, about);
}

/** The same check without reading the catalog, for readers that choose their groups in SQL. */
export async function readableChoice(
  ground: Ground,
  actor: Actor,
  { topic, group }: About = {},
): Promise<Required<GroupChoice>> {
  authorize(actor, "read", topic);
  if (topic !== undefined)
    await (group === undefined ? requireTopic(ground, topic) : requireGroup(ground, topic, group));
  return { topics: topic === undefined ? actor.topics : [topic], groups: group === undefined ? null : [group] };
}

export function requireBodies(actor: Actor): void {
  if (!actor.seesBodies)
    throw new Problem("forbidden", "This needs access to message bodies. Ask an admin for it.", {
      reason: "bodies_hidden",
    });
}
