import { Problem } from "../../contract/problem.ts";
import type { Action, State } from "../../contract/states.ts";
import { readGroups, readTopicsById } from "../../db/queue/catalog.ts";
import { lockDeliveries, readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery } from "../../domain/delivery.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { groupNotFound } from "../engine/catalog/lookup.ts";
import { applyAction } from "../engine/deliveries/actions.ts";
import type { QueueContext } from "../engine/engine.ts";
import { appliesTest } from "./applies.ts";

const APPLIES_TO: Record<Action, string> = {
  retry: "scheduled and retrying deliveries",
  redrive:
    'dead deliveries, to those that wait in a dead-letter queue, and to succeeded or cancelled ones when "state" names that state',
  cancel: "scheduled, pending and retrying deliveries",
  archive: "finished deliveries that are not archived",
  restore: "archived deliveries",
  delete: "finished deliveries",
};

function notApplicable(
  id: string,
  action: Action,
  groups: readonly StoredGroup[],
  present: readonly Delivery[],
): Problem {
  const names = new Map(groups.map((group) => [group.id, group.name]));
  const deliveries = present.map(({ groupId, state, archivedAt }) => ({
    group: names.get(groupId),
    state,
    archived: archivedAt !== null,
  }));
  const states = deliveries
    .slice(0, 10)
    .map(({ group, state, archived }) => `is ${state}${archived ? " and archived" : ""} in "${group}"`);
  const detail = `Message ${id} ${states.join(", ") || "has no delivery there"}. "${action}" applies to ${APPLIES_TO[action]}.`;
  return new Problem("not_applicable", detail, { state: deliveries[0]?.state, deliveries });
}

/** Acts on one message, in one group or in every group where the action applies. Returns in how many it did. */
export async function actOnMessage(
  queue: QueueContext,
  actor: Actor,
  id: string,
  action: Action,
  { group, state }: { group?: string | null; state?: State | null },
): Promise<number> {
  authorize(actor, "operate");
  const messageId = Number(id);
  const message = (await readMessageHeads(queue.db, [messageId])).get(messageId);
  const [topic] = message ? await readTopicsById(queue.db, [message.topicId]) : [];
  if (!topic?.live || !coversTopic(actor, topic.name)) {
    throw new Problem("message_not_found", `There is no message ${id}. It may have been deleted.`);
  }
  const groups = (await readGroups(queue.db, [topic.id])).filter(({ name }) => group == null || name === group);
  if (group != null && groups.length === 0) throw groupNotFound(topic.name, group);
  const refs = groups.map(({ id: groupId }) => ({ groupId, messageId }));

  const applied = await queue.engine.transact(async (t) => {
    for (const row of groups) t.useGroup(row);
    const found = await lockDeliveries(t.tx, refs);
    const applies = await appliesTest(t.tx, action, found);
    const targets = found.filter((delivery) => applies(delivery, state));
    if (targets.length === 0) return 0;
    await applyAction(t, action, targets, { by: actor.name });
    const detail = { groups: targets.map(({ groupId }) => t.group(groupId).name) };
    audit(queue, t.tx, actor, { action: `message.${action}`, topic: topic.name, target: id, detail });
    return targets.length;
  });
  if (applied > 0) return applied;
  throw notApplicable(id, action, groups, await queue.db.snapshot((view) => readDeliveries(view, refs)));
}
