import type { Ack, ReceiptResult } from "../../contract/consume.ts";
import { isoTime } from "../../contract/values.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { deleteIfWhole, type Lease, type LeaseRef, lockLease } from "../../db/queue/leases.ts";
import { type Delivery, type DeliveryRef, refKey } from "../../domain/delivery.ts";
import type { CachedGroup } from "../engine/catalog/lookup.ts";
import { fail, release, succeed } from "../engine/deliveries/attempts.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import { wakeTimers } from "../upkeep/timers.ts";
import { knownLeasesOf } from "./known-leases.ts";
import { readReceipt } from "./receipt.ts";

export type Word = Ack | { receipt: string; outcome: "extend"; leaseMs: number | null };

export interface AnswerRequest extends CachedGroup {
  words: readonly Word[];
}

interface Item extends DeliveryRef {
  leaseId: string;
  word: Word;
  result: ReceiptResult;
}

/** The words that name one lease. */
interface Bundle extends LeaseRef {
  items: Item[];
}

function endsAll({ groupId, items }: Bundle, { groupId: leasedTo, deliveries }: Lease): boolean {
  if (groupId !== leasedTo || items.length !== deliveries.size) return false;
  const ids = items.map(({ messageId }) => messageId).sort((a, b) => a - b);
  return (
    items.every(({ word }) => word.outcome !== "extend") &&
    ids.every((id, index) => id !== ids[index - 1] && deliveries.has(id))
  );
}

async function takeLease(t: Transition, bundle: Bundle): Promise<Lease | undefined> {
  const known = knownLeasesOf(t.broker).take(bundle.id);
  if (known && endsAll(bundle, known) && (await deleteIfWhole(t.tx, known))) return { ...known, stored: false };
  return lockLease(t.tx, bundle);
}

function apply(t: Transition, lease: Lease, held: Delivery, { word, result }: Item, now: number): void {
  result.status = "ok";
  if (word.outcome === "success") succeed(t, held, now);
  else if (word.outcome === "release") release(t, held, now, word.delayMs);
  else if (word.outcome !== "extend")
    fail(t, held, now, { kind: word.outcome, error: word.error, cause: word.cause, delayMs: word.delayMs });
  else {
    const expiresAt = now + (word.leaseMs ?? t.group(held.groupId).settings.leaseMs);
    held.leaseExpiresAt = expiresAt;
    result.leaseExpiresAt = isoTime(expiresAt);
    t.changedLeases.add(lease);
    t.afterCommit(() => wakeTimers(t.broker, expiresAt));
  }
}

/** An ack whose lease is gone is still `ok` if it repeats one that was taken, and nothing has happened since. */
async function forgiveRepeats(t: Transition, unmatched: readonly Item[]): Promise<void> {
  const moved = t.moves.flatMap(({ after }) => after ?? []);
  const lastLeases = new Map(
    [...(await readDeliveries(t.tx, unmatched)), ...moved].map((delivery) => [refKey(delivery), delivery.leaseId]),
  );
  for (const item of unmatched) if (lastLeases.get(refKey(item)) === item.leaseId) item.result.status = "ok";
}

/** Applies acks and extensions, and gives each its status. */
export async function answerAll(t: Transition, requests: readonly AnswerRequest[]): Promise<ReceiptResult[][]> {
  const bundles = new Map<string, Bundle>();
  const results = requests.map(({ group, words }) => {
    t.useGroup(group);
    let bundle: Bundle | undefined;
    return words.map((word) => {
      const { leaseId: id, messageId } = readReceipt(word.receipt);
      if (bundle?.id !== id) {
        const name = `${group.id}:${id}`;
        bundle = bundles.get(name) ?? { groupId: group.id, id, items: [] };
        bundles.set(name, bundle);
      }
      const result: ReceiptResult = { status: "stale" };
      bundle.items.push({ groupId: group.id, messageId, leaseId: id, word, result });
      return result;
    });
  });
  const sorted = [...bundles.values()].sort((a, b) => a.groupId - b.groupId || (a.id < b.id ? -1 : 1));
  const leases = await Promise.all(sorted.map((bundle) => takeLease(t, bundle)));

  const { now } = t;
  const unmatched: Item[] = [];
  for (const [index, { items }] of sorted.entries()) {
    const lease = leases[index];
    if (lease) t.useLease(lease);
    for (const item of items) {
      const held = lease?.deliveries.get(item.messageId);
      if (lease && held) apply(t, lease, held, item, now);
      else if (item.word.outcome !== "extend") unmatched.push(item);
    }
  }
  if (unmatched.length > 0) await forgiveRepeats(t, unmatched);
  return results;
}
