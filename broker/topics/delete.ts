import { Problem } from "../../contract/problem.ts";
import { readGroup, readGroups, updateGroups, updateTopic } from "../../db/queue/catalog.ts";
import { readCounts } from "../../db/queue/ledger.ts";
import { hasUnrouted } from "../../db/queue/topic-messages.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { type Actor, authorize } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import type { Broker } from "../broker.ts";
import { groupNotFound, requireTopic } from "../engine/catalog/lookup.ts";
import { changeTopic } from "./change.ts";

const CURE = "or repeat the request with ?force=true";

async function refuseIfNeeded(tx: Transaction, groups: readonly StoredGroup[]): Promise<void> {
  const counts = await readCounts(
    tx,
    groups.map(({ id }) => id),
  );
  for (const { id, name, backfill } of groups) {
    const { scheduled = 0, pending = 0, processing = 0, retrying = 0, dead = 0 } = counts.get(id) ?? {};
    const unfinished = scheduled + pending + processing + retrying;
    if (unfinished + dead === 0 && !backfill) continue;
    const detail = `The group "${name}" has ${unfinished} unfinished and ${dead} dead deliveries${backfill ? ", and is still catching up" : ""}.`;
    throw new Problem("not_empty", `${detail} Finish or remove them, ${CURE}.`, { unfinished, dead });
  }
}

/** Frees the names at once. Retention purges the rest. */
export async function markGroupsDeleted(tx: Transaction, groups: readonly StoredGroup[], now: number): Promise<void> {
  await updateGroups(
    tx,
    groups.map(({ id }) => id),
    { live: null, deletedAt: now },
  );
}

export async function deleteGroup(
  broker: Broker,
  actor: Actor,
  topicName: string,
  name: string,
  force: boolean,
): Promise<void> {
  authorize(actor, ["operate", "consume"], topicName);
  await changeTopic(broker, await requireTopic(broker, topicName), async (tx, topic) => {
    const group = await readGroup(tx, topic.id, name);
    if (!group) throw groupNotFound(topicName, name);
    // A consumer may clear away its own broadcast group, and no other.
    if (group.settings.expiresAfterMs === null) authorize(actor, "operate", topicName);
    if (!force) await refuseIfNeeded(tx, [group]);
    await markGroupsDeleted(tx, [group], broker.clock.now());
    audit(broker, tx, actor, { action: "group.delete", topic: topicName, target: name, detail: { force } });
  });
}

export async function deleteTopic(broker: Broker, actor: Actor, name: string, force: boolean): Promise<void> {
  authorize(actor, "operate", name);
  await changeTopic(broker, await requireTopic(broker, name), async (tx, topic) => {
    const groups = await readGroups(tx, [topic.id]);
    if (!force) {
      await refuseIfNeeded(tx, groups);
      if (!topic.hadGroup && (await hasUnrouted(tx, topic.id))) {
        throw new Problem("not_empty", `"${name}" holds messages for its first group. Create the group, ${CURE}.`);
      }
    }
    const now = broker.clock.now();
    await markGroupsDeleted(tx, groups, now);
    await updateTopic(tx, topic.id, { live: null, deletedAt: now });
    audit(broker, tx, actor, { action: "topic.delete", topic: name, target: name, detail: { force } });
  });
}
