import type { Counts } from "../../contract/groups.ts";
import { Problem } from "../../contract/problem.ts";
import { readGroup, readGroups, reviseGroups, updateTopic } from "../../db/queue/catalog.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import { hasUnrouted } from "../../db/queue/unheld.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { zeroCounts } from "../../domain/counts.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { groupNotFound, requireTopic } from "../engine/catalog/lookup.ts";
import type { QueueContext } from "../engine/engine.ts";
import { unbindQueues } from "../engine/exchanges/unbind.ts";

const CURE = "or repeat the request with ?force=true";

/** What deleting a group would lose. */
export function backlogOf({ scheduled, pending, processing, retrying, dead }: Counts): {
  unfinished: number;
  dead: number;
} {
  return { unfinished: scheduled + pending + processing + retrying, dead };
}

async function refuseIfNeeded(tx: Transaction, groups: readonly StoredGroup[]): Promise<void> {
  const counts = await readCounts(
    tx,
    groups.map(({ id }) => id),
  );
  for (const { id, name, backfill } of groups) {
    const { unfinished, dead } = backlogOf(counts.get(id) ?? zeroCounts());
    if (unfinished + dead === 0 && !backfill) continue;
    const detail = `The group "${name}" has ${unfinished} unfinished and ${dead} dead deliveries${backfill ? ", and is still catching up" : ""}.`;
    throw new Problem("not_empty", `${detail} Finish or remove them, ${CURE}.`, {
      reason: "group_not_empty",
      group: name,
      unfinished,
      dead,
    });
  }
}

/** Frees the names at once. Retention purges the rest. */
export async function markGroupsDeleted(
  tx: Transaction,
  topicId: number,
  groups: readonly StoredGroup[],
  now: number,
): Promise<void> {
  await reviseGroups(
    tx,
    topicId,
    groups.map(({ id }) => id),
    { live: null, deletedAt: now },
  );
  await unbindQueues(
    tx,
    topicId,
    groups.map(({ name }) => name),
    now,
  );
}

export async function deleteGroup(
  queue: QueueContext,
  actor: Actor,
  topicName: string,
  name: string,
  force: boolean,
): Promise<void> {
  authorize(actor, ["operate", "consume"], topicName, name);
  await queue.engine.catalog.change(await requireTopic(queue, topicName), async (tx, topic) => {
    const group = await readGroup(tx, topic.id, name);
    if (!group) throw groupNotFound(topicName, name);
    // A consumer may clear away its own broadcast group, and no other.
    if (group.settings.expiresAfterMs === null) authorize(actor, "operate", topicName);
    if (!force) await refuseIfNeeded(tx, [group]);
    await markGroupsDeleted(tx, topic.id, [group], queue.clock.now());
    audit(queue, tx, actor, { action: "group.delete", topic: topicName, target: name, detail: { force } });
  });
}

export async function deleteTopic(queue: QueueContext, actor: Actor, name: string, force: boolean): Promise<void> {
  authorize(actor, "operate", name);
  await queue.engine.catalog.change(await requireTopic(queue, name), async (tx, topic) => {
    const groups = await readGroups(tx, [topic.id]);
    if (!force) {
      await refuseIfNeeded(tx, groups);
      if (!topic.hadGroup && (await hasUnrouted(tx, topic.id))) {
        throw new Problem("not_empty", `"${name}" holds messages for its first group. Create the group, ${CURE}.`, {
          reason: "topic_not_empty",
        });
      }
    }
    const now = queue.clock.now();
    await markGroupsDeleted(tx, topic.id, groups, now);
    await updateTopic(tx, topic.id, { live: null, deletedAt: now });
    audit(queue, tx, actor, { action: "topic.delete", topic: name, target: name, detail: { force } });
  });
}
