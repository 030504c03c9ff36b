import { GROUP_DEFAULTS, type Group, type GroupChange } from "../../contract/groups.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime } from "../../contract/values.ts";
import { countGroups, insertGroup, readGroup, updateGroups, updateTopic } from "../../db/queue/catalog.ts";
import { saveActivity } from "../../db/queue/gates.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredGroup, StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { Broker } from "../broker.ts";
import { describeGroup } from "../engine/catalog/describe.ts";
import { ensureTopic, requireGroup } from "../engine/catalog/lookup.ts";
import { releaseDeadHeads } from "../engine/deliveries/dead-heads.ts";
import { catchUpBriefly, planBackfill } from "./backfill.ts";
import { changeTopic, differences, withChange } from "./change.ts";

interface GroupRequest {
  broker: Broker;
  actor: Actor;
  name: string;
  change: GroupChange;
}

async function create(
  tx: Transaction,
  topic: StoredTopic,
  { broker, actor, name, change }: GroupRequest,
): Promise<StoredGroup> {
  if ((await countGroups(tx, topic.id)) >= LIMITS.groupsPerTopic) {
    throw new Problem(
      "limit_exceeded",
      `"${topic.name}" is at the limit of ${LIMITS.groupsPerTopic} groups. Delete one first.`,
    );
  }
  const settings = withChange(GROUP_DEFAULTS, GROUP_DEFAULTS, change);
  const from = change.from ?? (settings.expiresAfterMs === null && !topic.hadGroup ? "earliest" : "latest");
  const detail = { from, ...differences(GROUP_DEFAULTS, settings) };
  audit(broker, tx, actor, { action: "group.create", topic: topic.name, target: name, detail });
  return insertGroup(tx, {
    topicId: topic.id,
    topicName: topic.name,
    name,
    live: 1,
    settings,
    startsFrom: typeof from === "number" ? isoTime(from) : from,
    backfill: await planBackfill(tx, topic.id, from, settings),
    expiresAfterMs: settings.expiresAfterMs,
    createdAt: broker.clock.now(),
    deletedAt: null,
  });
}

async function update(
  tx: Transaction,
  group: StoredGroup,
  { broker, actor, change }: GroupRequest,
): Promise<StoredGroup> {
  const settings = withChange(group.settings, GROUP_DEFAULTS, change);
  const detail = differences(group.settings, settings);
  if (Object.keys(detail).length === 0) return group;
  await updateGroups(tx, [group.id], { settings, expiresAfterMs: settings.expiresAfterMs });
  await saveActivity(tx, new Map([[group.id, broker.clock.now()]]));
  audit(broker, tx, actor, { action: "group.update", topic: group.topicName, target: group.name, detail });
  return { ...group, settings };
}

async function save(topicName: string, request: GroupRequest, ifExists: "update" | "keep"): Promise<StoredGroup> {
  const { broker, actor, name, change } = request;
  if (change.deadLetter) {
    authorize(actor, ["publish", "operate"], change.deadLetter.topic);
    await ensureTopic(broker, change.deadLetter.topic);
  }
  const saved = await changeTopic(broker, await ensureTopic(broker, topicName), async (tx, topic) => {
    const existing = await readGroup(tx, topic.id, name);
    if (existing && ifExists === "keep") return existing;
    const group = existing ? await update(tx, existing, request) : await create(tx, topic, request);
    if (!topic.hadGroup && group.settings.expiresAfterMs === null) await updateTopic(tx, topic.id, { hadGroup: true });
    return group;
  });
  if (saved.backfill) await catchUpBriefly(broker, saved.id);
  return saved;
}

/** For a pull that finds no group. */
export async function createGroupIfAbsent(
  broker: Broker,
  actor: Actor,
  topic: string,
  name: string,
  change: GroupChange,
): Promise<void> {
  await save(topic, { broker, actor, name, change }, "keep");
}

/** Consumers may do this, since a service declares its own group when it starts. */
export async function putGroup(
  broker: Broker,
  actor: Actor,
  topic: string,
  name: string,
  change: GroupChange,
  create = true,
): Promise<Group> {
  authorize(actor, ["operate", "consume"], topic);
  if (!create) await requireGroup(broker, topic, name);
  const saved = await save(topic, { broker, actor, name, change }, "update");
  if (change.onOrderedDead !== undefined && saved.settings.onOrderedDead === "continue")
    await releaseDeadHeads(broker, saved.id);
  return describeGroup(broker, await requireGroup(broker, topic, name));
}
