import { LIMITS } from "../../contract/limits.ts";
import { lockReadyDetours } from "../../db/queue/claim.ts";
import { readMessages } from "../../db/queue/messages.ts";
import { type Delivery, isPrioritized, isReady } from "../../domain/delivery.ts";
import type { StoredMessage } from "../../domain/message.ts";
import { type Allowance, isHeld, lockAllowance } from "./claims/allowance.ts";
import { asCandidate, type Candidate, type Choice, chooseByPriority } from "./claims/by-priority.ts";
import { deal } from "./claims/deal.ts";
import { detoursToLock, readFront, readFrontInOrder } from "./claims/front.ts";
import { handOut } from "./claims/hand-out.ts";
import type { Claim, ClaimResult } from "./claims/terms.ts";
import { dieWaiting, hasExpired } from "./deliveries/death.ts";
import { restoreExpiry } from "./deliveries/first-delivery.ts";
import { oldestFirst } from "./deliveries/oldest-first.ts";
import type { Transition } from "./deliveries/transition.ts";
import type { RecentMessages } from "./messages/recent.ts";

/** What a claim has found and locked in the tables. */
export interface Found {
  claim: Claim;
  /** Nothing if another claim holds the group's limits. */
  allowance: Allowance | undefined;
  /** How many deliveries it may hand out. */
  limit: number;
  /** Those without a priority or a fair key, oldest first. */
  plain: Delivery[];
  topPriority: number | null;
}

type Outcome = Omit<ClaimResult, "granted"> & { held: Delivery[][] };

/** What one transaction may hand out, which bounds the bodies in memory. */
const BYTES_PER_TRANSACTION = LIMITS.responseBytes;

/** Every subscription takes part in a claim, however much they want together. */
const MOST_PER_CLAIM = 2 * LIMITS.batch;

const demandOf = ({ pulls }: Claim): number =>
  Math.min(
    pulls.reduce((sum, { max }) => sum + max, 0),
    MOST_PER_CLAIM,
  );

/** The first step of a claim. Rows that another claim has locked are passed over. */
export async function lockCandidates(t: Transition, claim: Claim): Promise<Found> {
  const { tx } = t;
  const { group } = claim;
  t.useGroup(group);
  t.claimed.add(group.id);
  const allowance = await lockAllowance(t, group);
  const limit = isHeld(group, t.now) ? 0 : Math.min(allowance?.count(t.now) ?? 0, demandOf(claim));
  const onlyHandsOff = claim.seemsEmpty && !t.demand.mayBeElsewhere();
  if (limit === 0 || onlyHandsOff) return { claim, allowance, limit, plain: [], topPriority: null };
  // A queue must keep each publisher's order, and another node may have committed an id that claims have passed.
  const look = { groupId: group.id, fromId: group.queue && t.demand.mayBeElsewhere() ? 0 : claim.fromId, now: t.now };
  const front = await (group.queue ? readFrontInOrder : readFront)(tx, look, limit);
  const detours = await lockReadyDetours(tx, detoursToLock(front), t.now);
  const plain = oldestFirst(front.fresh, detours).slice(0, front.limit);
  return { claim, allowance, limit: front.limit, plain, topPriority: front.topPriority };
}

/** The deliveries that this transaction has published for each claim. A pull can take them before they are written. */
async function findUnwritten(t: Transition, found: readonly Found[]): Promise<Map<number, Candidate[]>> {
  const unwritten = new Map(found.map(({ claim }): [number, Candidate[]] => [claim.group.id, []]));
  const published = t.moves.filter(
    (move): move is Candidate => !move.before && unwritten.has(move.after?.groupId ?? 0),
  );
  // Whether one is blocked is known only once it has its position.
  await t.orderKeys.place(published);
  // One that finished at once would have to give that position up again.
  const autoAcking = new Set(
    found.filter(({ claim }) => claim.pulls.some(({ autoAck }) => autoAck)).map(({ claim }) => claim.group.id),
  );
  for (const move of published) {
    const { after } = move;
    if (isReady(after) && (after.orderKey === null || !autoAcking.has(after.groupId)))
      unwritten.get(after.groupId)?.push(move);
  }
  return unwritten;
}

async function choose(
  t: Transition,
  { claim, plain, topPriority }: Found,
  unwritten: Candidate[],
  limit: number,
): Promise<Choice | undefined> {
  const prioritized = unwritten.filter(({ after }) => isPrioritized(after));
  const oldest = plain
    .map(asCandidate)
    .concat(prioritized.length > 0 ? unwritten.filter(({ after }) => !isPrioritized(after)) : unwritten);
  if (limit === 0 || (topPriority === null && prioritized.length === 0))
    return { candidates: oldest.slice(0, limit), capped: false, more: false, served: () => {} };
  return chooseByPriority(t, claim.group, { plain: oldest, unwritten: prioritized, topPriority }, limit);
}

/** Shares a claim's candidates out among its pulls. */
async function share(t: Transition, found: Found, unwritten: Candidate[], budget: { bytes: number }): Promise<Outcome> {
  const { claim, allowance } = found;
  // The acks of this transaction may have paused the group, or opened its breaker.
  const group = t.group(claim.group.id);
  const allowed = isHeld(group, t.now) ? 0 : (allowance?.count(t.now) ?? 0);
  const limit = Math.min(found.limit, allowed);
  const choice = await choose(t, found, unwritten, limit);
  const { now } = t;
  const alive: Candidate[] = [];
  for (const candidate of choice?.candidates ?? []) {
    if (candidate.before && hasExpired(candidate.before, now)) dieWaiting(t, candidate.before, "expired");
    else alive.push(candidate);
  }
  const waiting = alive.map(({ after }) => after);
  const shares = deal(claim, alive, budget);
  const held = claim.pulls.map((pull, index) => handOut(t, group, pull, shares[index] ?? []));
  const taken = shares.reduce((sum, { length }) => sum + length, 0);
  const served = waiting.slice(0, taken);
  choice?.served(served);
  const contended = !allowance || !choice;
  const limited = !contended && (taken >= allowed || choice.capped);
  const cutShort =
    taken < alive.length ||
    choice?.more ||
    (limit > 0 && (choice?.candidates.length ?? 0) >= limit) ||
    limit < Math.min(allowed, demandOf(claim));
  return {
    held,
    served,
    more: !contended && taken < allowed && cutShort,
    limited,
    contended,
    allowedAt: allowance?.spend(taken, now) ?? null,
  };
}

async function loadMessages(
  t: Transition,
  held: readonly Delivery[],
  recent: RecentMessages,
): Promise<Map<number, StoredMessage>> {
  const messages = new Map<number, StoredMessage>();
  const missing: number[] = [];
  for (const { messageId } of held) {
    const message = t.committed.messages.get(messageId)?.message ?? recent.get(messageId);
    if (message) messages.set(messageId, message);
    else missing.push(messageId);
  }
  // In a statement of its own: a locking read sees rows newer than its statement's snapshot, and a join would not.
  for (const [id, message] of await readMessages(t.tx, missing)) messages.set(id, message);
  return messages;
}

/** The second step: leases what each claim found, and after that what this transaction has published. */
export async function grant(t: Transition, found: readonly Found[], recent: RecentMessages): Promise<ClaimResult[]> {
  if (found.length === 0) return [];
  const unwritten = await findUnwritten(t, found);
  const budget = { bytes: BYTES_PER_TRANSACTION };
  const outcomes = await Promise.all(
    found.map((one) => share(t, one, unwritten.get(one.claim.group.id) ?? [], budget)),
  );
  const messages = await loadMessages(
    t,
    outcomes.flatMap(({ served }) => served),
    recent,
  );
  return outcomes.map(({ held, ...rest }) => ({
    ...rest,
    granted: held.map((deliveries) =>
      deliveries.map((delivery) => {
        const message = messages.get(delivery.messageId);
        if (!message) throw new Error(`Message ${delivery.messageId} has a delivery but no row`);
        if (delivery.expiresAt !== null) restoreExpiry(t.group(delivery.groupId), delivery, message);
        return { delivery, message };
      }),
    ),
  }));
}
