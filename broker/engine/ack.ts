import type { ReceiptResult } from "../../contract/consume.ts";
import { isoTime } from "../../contract/values.ts";
import { pauseGroupUntil } from "../../db/queue/catalog.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { lockLeases } from "../../db/queue/leases.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { type Delivery, refKey } from "../../domain/delivery.ts";
import type { Lease } from "../../domain/lease.ts";
import type { CachedGroup } from "./catalog/cache.ts";
import { release } from "./deliveries/attempts.ts";
import { type EndedAttempt, endAttempts } from "./deliveries/end-attempts.ts";
import { type Failure, hasNoRetryLeft } from "./deliveries/failure.ts";
import type { ReceiptRef } from "./deliveries/receipt.ts";
import type { Transition } from "./deliveries/transition.ts";

/** What a consumer says about a delivery that it holds: how the attempt ended, or that it needs more time. */
export interface Answer extends ReceiptRef, Omit<Failure, "outcome"> {
  outcome: Failure["outcome"] | "success" | "release" | "extend";
  /** With `extend`: the new length of the lease; the group's unless given. */
  leaseMs?: number | null;
  pauseMs?: number | null;
  /** With `retry`: it uses a retry up, but is recorded as a release unless that was the last. */
  likelyUntried?: boolean;
  /** As JSON text: the result of an attempt, or with `extend` its progress. */
  output?: string;
}

export interface AckRequest extends CachedGroup {
  answers: readonly Answer[];
}

/** The answers of one group in a transaction. */
interface GroupAnswers {
  group: StoredGroup;
  items: { answer: Answer; result: ReceiptResult }[];
}

/** Locks them in one order, so that transactions wait for each other and do not deadlock. */
async function lockAnswered(t: Transition, { group, items }: GroupAnswers): Promise<Map<string, Lease>> {
  const ids = [...new Set(items.map(({ answer }) => answer.leaseId))].sort();
  const leases = await lockLeases(
    t.tx,
    ids.map((id) => ({ groupId: group.id, id })),
  );
  for (const lease of leases) t.useLease(lease);
  return new Map(leases.map((lease) => [lease.id, lease]));
}

/** An ack whose lease is gone is still `ok` if it repeats one that was taken, and nothing has happened since. */
async function forgiveRepeats(t: Transition, { group, items }: GroupAnswers): Promise<void> {
  const refOf = ({ messageId }: Answer): { groupId: number; messageId: number } => ({ groupId: group.id, messageId });
  const stored = await readDeliveries(
    t.tx,
    items.map(({ answer }) => refOf(answer)),
  );
  const lastLeases = new Map(stored.map((delivery) => [refKey(delivery), delivery.leaseId]));
  for (const { answer, result } of items)
    if (lastLeases.get(refKey(refOf(answer))) === answer.leaseId) result.status = "ok";
}

async function pause(t: Transition, group: StoredGroup, until: number): Promise<void> {
  await pauseGroupUntil(t.tx, group, until);
  t.useGroup({ ...group, pausedUntil: Math.max(until, group.pausedUntil ?? 0) });
  t.committed.revisedTopics.add(group.topicName);
}

async function applyInGroup(t: Transition, answers: GroupAnswers): Promise<void> {
  const { group, items } = answers;
  const leases = await lockAnswered(t, answers);
  const { now } = t;
  const answered = new Set<Delivery>();
  const ended: EndedAttempt[] = [];
  const unmatched: GroupAnswers["items"] = [];
  let pauseMs = 0;
  for (const item of items) {
    const { answer, result } = item;
    const { outcome, output } = answer;
    const held = leases.get(answer.leaseId)?.deliveries.get(answer.messageId);
    // The first outcome for a receipt wins.
    if (!held || answered.has(held)) {
      if (outcome !== "extend" && held) result.status = "ok";
      else if (outcome !== "extend") unmatched.push(item);
      continue;
    }
    result.status = "ok";
    if (output !== undefined) {
      const kind = outcome === "extend" ? "progress" : "result";
      t.outputs.push({ groupId: group.id, messageId: held.messageId, kind, json: output });
    }
    if (outcome === "extend") {
      const expiresAt = now + (answer.leaseMs ?? group.settings.leaseMs);
      t.extend(held, expiresAt);
      result.leaseExpiresAt = isoTime(expiresAt);
      continue;
    }
    answered.add(held);
    pauseMs = Math.max(pauseMs, answer.pauseMs ?? 0);
    if (outcome === "release") release(t, held, now, answer.delayMs);
    else if (answer.likelyUntried && !hasNoRetryLeft(t, held, answer as Failure)) release(t, held, now).failures++;
    else ended.push({ held, failure: outcome === "success" ? null : (answer as Failure) });
  }
  await endAttempts(t, group.id, ended);
  if (pauseMs > 0) await pause(t, group, now + pauseMs);
  if (unmatched.length > 0) await forgiveRepeats(t, { group, items: unmatched });
}

/** Applies acks and extensions, and gives each its status. A receipt names its lease, so a late ack changes nothing. */
export async function applyAcks(t: Transition, requests: readonly AckRequest[]): Promise<ReceiptResult[][]> {
  const byGroup = new Map<number, GroupAnswers>();
  const results = requests.map(({ group, answers }) => {
    t.useGroup(group);
    const ofGroup = byGroup.get(group.id) ?? { group, items: [] };
    byGroup.set(group.id, ofGroup);
    return answers.map((answer) => {
      const result: ReceiptResult = { status: "stale" };
      ofGroup.items.push({ answer, result });
      return result;
    });
  });
  await Promise.all(
    [...byGroup.values()].sort((a, b) => a.group.id - b.group.id).map((answers) => applyInGroup(t, answers)),
  );
  return results;
}
