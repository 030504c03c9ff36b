import { LIMITS } from "../../contract/limits.ts";
import { lockFresh, lockReadyDetours, readNextReadyAt } from "../../db/queue/claim.ts";
import { homeOf } from "../../db/queue/delivery.ts";
import { readMessages } from "../../db/queue/messages.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Delivery, Move } from "../../domain/delivery.ts";
import type { StoredMessage } from "../../domain/message.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import { leased, succeed } from "../engine/deliveries/attempts.ts";
import { dieWaiting, hasExpired } from "../engine/deliveries/death.ts";
import { oldestFirst } from "../engine/deliveries/oldest-first.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import { recentMessagesOf } from "../publish/recent.ts";
import { countFitting } from "../weight.ts";
import { type Allowance, openGate } from "./gate.ts";
import { newLeaseId } from "./receipt.ts";

export interface PullTerms {
  max: number;
  leaseMs: number | null;
  consumer: string | null;
  version: string | null;
  autoAck: boolean;
}

/** The pulls of one group that a transaction serves, first come first. */
export interface Claim {
  topic: CachedTopic;
  group: StoredGroup;
  pulls: readonly PullTerms[];
  /** False for a hand-off, which takes only what this transaction publishes. */
  look: boolean;
  /** No fresh delivery is expected below this id. */
  fromId: number;
  /** Whether to find out when the next delayed delivery is due. */
  askNext: boolean;
  /** False if this node knows of none that is ready, which on a lone node saves a query. */
  detoursLikely: boolean;
}

export interface Granted {
  delivery: Delivery;
  message: StoredMessage;
}

export interface ClaimResult {
  /** For each pull, in order. */
  granted: Granted[][];
  /** Whether another claim at once might get more. */
  more: boolean;
  /** The `fromId` of the next claim. */
  nextId: number;
  sawDetours: boolean;
  /** When a delay ends. */
  nextReadyAt: number | null;
  /** When the group's rate allows another delivery, if it allows none now. */
  throttledUntil: number | null;
}

interface Candidates {
  deliveries: Delivery[];
  sawDetours: boolean;
  limit: number;
  allowance: Allowance;
  nextReadyAt: number | null;
}

/** What one transaction may hand out, which bounds the bodies in memory. */
const WEIGHT_PER_TRANSACTION = LIMITS.responseBytes;

export function isHeld({ settings, backfill }: StoredGroup): boolean {
  return settings.paused || backfill !== null;
}

export async function lockCandidates(
  t: Transition,
  { group, pulls, look, fromId, askNext, detoursLikely }: Claim,
): Promise<Candidates> {
  const allowance = await openGate(t, group);
  const limit = isHeld(group)
    ? 0
    : Math.min(
        allowance.count,
        pulls.reduce((sum, { max }) => sum + max, 0),
      );
  const { tx, now } = t;
  const [fresh, detours, nextReadyAt] = await Promise.all([
    look && limit > 0 ? lockFresh(tx, group.id, fromId, limit) : [],
    look && limit > 0 && (detoursLikely || t.broker.presence.hasPeers)
      ? lockReadyDetours(tx, group.id, now, limit)
      : [],
    askNext ? readNextReadyAt(tx, group.id, now) : null,
  ]);
  return { deliveries: oldestFirst(fresh, detours), sawDetours: detours.length > 0, limit, allowance, nextReadyAt };
}

function handOut(
  t: Transition,
  group: StoredGroup,
  pull: PullTerms,
  waiting: readonly Delivery[],
  unwritten: Set<Delivery>,
): Delivery[] {
  if (waiting.length === 0) return [];
  const { now } = t;
  const { consumer, version, autoAck } = pull;
  const terms = {
    id: newLeaseId(now),
    at: now,
    expiresAt: now + (pull.leaseMs ?? group.settings.leaseMs),
    consumer,
    version,
  };
  t.useLease({ groupId: group.id, id: terms.id, deliveries: new Map(), stored: false });
  return waiting.map((before) => {
    const held = leased(before, terms);
    const stored = unwritten.delete(before) ? null : before;
    if (autoAck) succeed(t, held, now, stored);
    else t.move(stored, held);
    return held;
  });
}

type Shared = Omit<ClaimResult, "granted"> & { held: Delivery[][] };

function share(
  t: Transition,
  claim: Claim,
  { deliveries, sawDetours, limit, allowance, nextReadyAt }: Candidates,
  unwritten: Set<Delivery>,
  budget: { responseBytes: number },
): Shared {
  const { now } = t;
  const alive: Delivery[] = [];
  t.useGroup(claim.group);
  for (const delivery of deliveries.slice(0, limit)) {
    if (hasExpired(delivery, now)) dieWaiting(t, delivery, "expired");
    else alive.push(delivery);
  }
  if (deliveries.length < limit) for (const delivery of unwritten) if (alive.length < limit) alive.push(delivery);
  let taken = 0;
  const held = claim.pulls.map((pull) => {
    const wanted = budget.responseBytes > 0 ? alive.slice(taken, taken + pull.max) : [];
    const fitting = wanted.slice(0, countFitting(wanted));
    taken += fitting.length;
    for (const { responseBytes } of fitting) budget.responseBytes -= responseBytes;
    return handOut(t, claim.group, pull, fitting, unwritten);
  });
  for (const delivery of unwritten) t.move(null, delivery);
  const lastFresh = alive.slice(0, taken).findLast((delivery) => homeOf(delivery) === "fresh");
  const throttledUntil = allowance.spend(taken);
  return {
    held,
    more: throttledUntil === null && limit > 0 && (deliveries.length >= limit || taken < alive.length),
    nextId: lastFresh ? lastFresh.messageId + 1 : claim.fromId,
    sawDetours,
    nextReadyAt,
    throttledUntil,
  };
}

async function loadMessages(t: Transition, held: readonly Delivery[]): Promise<Map<number, StoredMessage>> {
  const recent = recentMessagesOf(t.broker);
  const messages = new Map<number, StoredMessage>();
  const missing: number[] = [];
  for (const { messageId } of held) {
    const own = t.newMessages.get(messageId);
    if (own) own.pullsLeft--;
    const message = own?.message ?? recent.take(messageId);
    if (message) messages.set(messageId, message);
    else missing.push(messageId);
  }
  // In a statement of its own: a locking read sees rows newer than its statement's snapshot, and a join would not.
  for (const [id, message] of await readMessages(t.tx, missing)) messages.set(id, message);
  return messages;
}

/** Takes these groups' new, plain deliveries out of the moves, so that pulls can have them before they are written. */
function intercept(t: Transition, claims: readonly Claim[]): Map<number, Set<Delivery>> {
  const unwritten = new Map(claims.map(({ group }) => [group.id, new Set<Delivery>()]));
  if (t.newMessages.size === 0) return unwritten;
  for (const move of t.moves.splice(0)) {
    const delivery = newFresh(move);
    if (!(delivery && unwritten.get(delivery.groupId)?.add(delivery))) t.moves.push(move);
  }
  return unwritten;
}

export function newFresh({ before, after }: Move): Delivery | undefined {
  return !before && after && homeOf(after) === "fresh" ? after : undefined;
}

/** Shares out each claim's candidates among its pulls, and then what this transaction has published. */
export async function grant(
  t: Transition,
  claims: readonly Claim[],
  candidates: readonly Candidates[],
): Promise<ClaimResult[]> {
  if (claims.length === 0) return [];
  const unwritten = intercept(t, claims);
  const budget = { responseBytes: WEIGHT_PER_TRANSACTION };
  const shared = claims.map((claim, index) =>
    share(t, claim, candidates[index] as Candidates, unwritten.get(claim.group.id) ?? new Set(), budget),
  );
  const messages = await loadMessages(
    t,
    shared.flatMap(({ held }) => held.flat()),
  );
  const withMessage = (delivery: Delivery): Granted => {
    const message = messages.get(delivery.messageId);
    if (!message) throw new Error(`Message ${delivery.messageId} has a delivery but no row`);
    return { delivery, message };
  };
  return shared.map(({ held, ...rest }) => ({
    ...rest,
    granted: held.map((deliveries) => deliveries.map(withMessage)),
  }));
}
