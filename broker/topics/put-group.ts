import { z } from "zod";
import { checkExistence, checkUnchanged } from "../../contract/expected-rules.ts";
import { GROUP_DEFAULTS, type Group, type GroupChange, type GroupUpdate } from "../../contract/groups.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { validate } from "../../contract/validate.ts";
import { isoTime, Name } from "../../contract/values.ts";
import { readEntry } from "../../db/amqp/topology.ts";
import { countGroups, insertGroup, readGroup, reviseGroups, updateTopic } from "../../db/queue/catalog.ts";
import { markActive } from "../../db/queue/consumers.ts";
import { resetBreaker } from "../../db/queue/flow.ts";
import type { Transaction } from "../../db/session.ts";
import { isTemporary, type StoredGroup, type StoredTopic } from "../../domain/catalog.ts";
import { type Actor, authorize, holds } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { describeGroup } from "../engine/catalog/describe.ts";
import { requireGroup } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import { catchUpBriefly, planBackfill } from "./backfill.ts";
import { releaseDeadHeads } from "./dead-heads.ts";
import { unlistHeldBy } from "./made-lasting.ts";
import { differences, withChange } from "./settings.ts";

interface GroupRequest {
  queue: QueueContext;
  actor: Actor;
  name: string;
  change: GroupUpdate;
}

export async function refuseIfFull(tx: Transaction, { id, name }: Pick<StoredTopic, "id" | "name">): Promise<void> {
  if ((await countGroups(tx, id)) < LIMITS.groupsPerTopic) return;
  throw new Problem(
    "limit_exceeded",
    `"${name}" is at the limit of ${LIMITS.groupsPerTopic} groups. Delete one first.`,
    { reason: "too_many", max: LIMITS.groupsPerTopic },
  );
}

async function create(
  tx: Transaction,
  topic: StoredTopic,
  { queue, actor, name, change }: GroupRequest,
): Promise<StoredGroup> {
  // Only a declared queue may have a free name.
  validate(z.object({ group: Name }), { group: name }, "path");
  if (await readEntry(tx, topic.id, "stream", name)) {
    throw new Problem("conflict", `"${name}" is a stream queue, which is read over AMQP. Choose another name.`, {
      reason: "name_taken",
      name,
    });
  }
  await refuseIfFull(tx, topic);
  const settings = withChange(GROUP_DEFAULTS, GROUP_DEFAULTS, change);
  const from = change.from ?? (settings.expiresAfterMs === null && !topic.hadGroup ? "earliest" : "latest");
  const startsFrom = typeof from === "number" ? isoTime(from) : from;
  const detail = { from: startsFrom, ...differences(GROUP_DEFAULTS, settings) };
  audit(queue, tx, actor, { action: "group.create", topic: topic.name, target: name, detail });
  return insertGroup(tx, {
    topicId: topic.id,
    topicName: topic.name,
    name,
    live: 1,
    settings,
    startsFrom,
    backfill: await planBackfill(tx, topic.id, from, settings),
    expiresAfterMs: settings.expiresAfterMs,
    createdAt: queue.clock.now(),
    deletedAt: null,
    pausedUntil: null,
    breakerOpenedAt: null,
    queue: null,
  });
}

async function update(
  tx: Transaction,
  group: StoredGroup,
  { queue, actor, change }: GroupRequest,
): Promise<StoredGroup> {
  checkUnchanged(group.settings, change);
  const settings = withChange(group.settings, GROUP_DEFAULTS, change);
  if (group.queue && settings.filter) {
    throw new Problem(
      "invalid_request",
      `"${group.name}" is a queue, which takes no "filter". Bind it to an exchange instead.`,
      { reason: "queue_takes_no_filter" },
    );
  }
  // Giving a lasting group an expiry deletes it with its backlog, only later.
  if (group.settings.expiresAfterMs === null && settings.expiresAfterMs !== null && !holds(actor, "operate")) {
    const detail = `"expiresAfterMs" would let the lasting group "${group.name}" be deleted, which needs the right to operate.`;
    throw new Problem("forbidden", `${detail} Ask an admin, or use a new group.`);
  }
  // Resuming a group, or turning its breaker off, also ends a hold that nobody set by hand.
  const resumes = change.paused !== undefined && !settings.paused && holds(actor, "operate");
  const ended = {
    ...(resumes && (group.pausedUntil ?? 0) > queue.clock.now() && { pausedUntil: null }),
    ...((resumes || !settings.breaker) && group.breakerOpenedAt !== null && { breakerOpenedAt: null }),
  };
  const detail = { ...differences(group.settings, settings), ...ended };
  if (Object.keys(detail).length === 0) return group;
  if ("breakerOpenedAt" in ended || !settings.breaker) resetBreaker(tx, group.id);
  markActive(tx, group.id, queue.clock.now());
  const revised = { settings, expiresAfterMs: settings.expiresAfterMs, ...ended };
  await reviseGroups(tx, group.topicId, [group.id], revised);
  audit(queue, tx, actor, { action: "group.update", topic: group.topicName, target: group.name, detail });
  return { ...group, ...revised };
}

async function save(topicName: string, request: GroupRequest, ifExists: "update" | "keep"): Promise<StoredGroup> {
  const { queue, actor, name, change } = request;
  if (change.deadLetter) {
    authorize(actor, ["publish", "operate"], change.deadLetter.topic);
    await queue.engine.catalog.ensureTopic(change.deadLetter.topic);
  }
  let wasTemporary = false;
  const saved = await queue.engine.catalog.change(
    await queue.engine.catalog.ensureTopic(topicName),
    async (tx, topic) => {
      const existing = await readGroup(tx, topic.id, name);
      if (existing && ifExists === "keep") return existing;
      checkExistence(change.expected, name, existing !== undefined);
      wasTemporary = existing !== undefined && isTemporary(existing);
      const group = existing ? await update(tx, existing, request) : await create(tx, topic, request);
      if (!topic.hadGroup && !group.queue && group.settings.expiresAfterMs === null)
        await updateTopic(tx, topic.id, { hadGroup: true });
      return group;
    },
  );
  if (wasTemporary && !isTemporary(saved)) await unlistHeldBy(queue, saved);
  if (saved.backfill) {
    await catchUpBriefly(queue, saved.id);
    await queue.engine.catalog.reload(topicName);
  }
  return saved;
}

/** For a pull that finds no group. */
export async function createGroupIfAbsent(
  queue: QueueContext,
  actor: Actor,
  topic: string,
  name: string,
  change: GroupChange,
): Promise<void> {
  await save(topic, { queue, actor, name, change }, "keep");
}

/** Consumers may do this, since a service declares its own group when it starts. */
export async function putGroup(
  queue: QueueContext,
  actor: Actor,
  topic: string,
  name: string,
  change: GroupUpdate,
  create = true,
): Promise<Group> {
  authorize(actor, ["operate", "consume"], topic, name);
  // Checked here too, so that a conflict does not create the dead-letter topic.
  if (!create || change.expected) checkUnchanged((await requireGroup(queue, topic, name)).settings, change);
  const saved = await save(topic, { queue, actor, name, change }, "update");
  if (change.onOrderedDead !== undefined && saved.settings.onOrderedDead === "continue")
    await releaseDeadHeads(queue, saved.id);
  return describeGroup(queue, await requireGroup(queue, topic, name));
}
