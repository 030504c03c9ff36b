import { setImmediate as nextTurn } from "node:timers/promises";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Database } from "../../db/database.ts";
import { NEVER_READY, placeOf, readyAt } from "../../db/queue/delivery-rows.ts";
import { readGroupHeads } from "../../db/queue/group-heads.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Move } from "../../domain/delivery.ts";
import type { Clock } from "../ground/clock.ts";
import type { CachedGroup, CachedTopic, TopicCache } from "./catalog/cache.ts";
import type { Claim, ClaimResult, PullTerms } from "./claims/terms.ts";
import { GroupWaiters } from "./waiting/group-waiters.ts";
import { Subscription } from "./waiting/subscription.ts";
import type { WaitingPull } from "./waiting/waiting-pull.ts";

/** One poll reads the groups that were served lately, and this many of the others, which take turns. */
const IDLE_GROUPS_PER_POLL = 250;
const CATCH_UP_ROUNDS = 3;

interface Parts {
  db: Database;
  clock: Clock;
  cache: TopicCache;
  /** Asks for a transaction that calls `beginClaims` with this group. */
  requestClaim(waiters: GroupWaiters): Promise<void>;
}

/** Holds this node's pulls in memory, and claims for them only when their group may have work. */
export class Waiters {
  private readonly parts: Parts;
  private readonly groups = new Map<number, GroupWaiters>();
  private readonly claiming = new Map<Claim, GroupWaiters>();
  private readonly asked = new Map<GroupWaiters, Promise<void>>();
  /** The groups that the next check reads. Those that ask in one turn of the event loop share it. */
  private nextCheck: { groups: GroupWaiters[]; done: Promise<void> } | undefined;
  private pollFrom = 0;
  private closed = false;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** The groups that have pulls waiting. */
  waiting(): GroupWaiters[] {
    return [...this.groups.values()].filter(({ pulls }) => pulls.size > 0);
  }

  wait(cached: CachedGroup, terms: PullTerms, waitMs: number): WaitingPull {
    return this.waitersOf(cached).add(terms, this.closed ? 0 : waitMs);
  }

  /** Lets a subscription wait, and returns what ends its wait. Nothing if its group is gone or must be read first. */
  join(subscription: Subscription, { id, name, topicName }: StoredGroup): (() => void) | undefined {
    const { cache } = this.parts;
    const topic = cache.peek(topicName);
    const group = topic?.groups.get(name);
    if (!topic)
      cache.reload(topicName).then(
        (found) => found && subscription.wake(),
        () => subscription.fail(),
      );
    return topic && group?.id === id && !this.closed ? this.waitersOf({ topic, group }).join(subscription) : undefined;
  }

  /** How many deliveries this node's subscriptions to a group have room for. */
  demandFor(groupId: number): number {
    let demand = 0;
    for (const pull of this.groups.get(groupId)?.pulls ?? []) if (pull instanceof Subscription) demand += pull.demand;
    return demand;
  }

  isBusy(groupId: number): boolean {
    return this.groups.get(groupId)?.served.isBusy ?? false;
  }

  /** Waits for the claims that a topic's waiters have asked for, and for a few that follow from those. */
  async caughtUp(topicName: string): Promise<void> {
    for (let round = 0; round < CATCH_UP_ROUNDS && this.asked.size + this.claiming.size > 0; round++) {
      const asked = [...this.asked].filter(([{ topic }]) => topic.name === topicName);
      await Promise.all(asked.map(([, answered]) => answered));
      await nextTurn();
    }
  }

  /** Wakes the pulls that a transaction of this node has brought work. */
  wake(moves: readonly Move[]): void {
    const woken = new Set<GroupWaiters>();
    for (const { before, after } of moves) {
      const waiters = this.groups.get((after ?? before)?.groupId ?? 0);
      if (!waiters) continue;
      woken.add(waiters);
      if (before?.state === "processing") waiters.leaseEnded();
      const at = after && readyAt(after);
      if (!after || at === null) continue;
      if (placeOf(after) === "fresh") waiters.freshDeliveryAdded(after.messageId);
      else waiters.expectAt(at);
    }
    for (const waiters of woken) this.serve(waiters);
  }

  /** Finds what other nodes have done, in one query for many groups. */
  async poll(): Promise<void> {
    const [busy, idle]: [GroupWaiters[], GroupWaiters[]] = [[], []];
    const now = performance.now();
    for (const waiters of this.groups.values()) {
      if (waiters.pulls.size === 0 && now - waiters.pulledAt > MINUTE_MS) this.drop(waiters);
      else if (waiters.pulls.size > 0 && !waiters.asking)
        (now - waiters.served.lastAt < 2 * SECOND_MS ? busy : idle).push(waiters);
    }
    if (this.pollFrom >= idle.length) this.pollFrom = 0;
    const polled = busy.concat(idle.slice(this.pollFrom, this.pollFrom + IDLE_GROUPS_PER_POLL));
    this.pollFrom += IDLE_GROUPS_PER_POLL;
    if (polled.length > 0) await this.check(polled);
    for (const waiters of polled) this.serve(waiters);
  }

  /** Claims for the groups that asked, and for those with waiting pulls that the transaction publishes to. */
  beginClaims(asked: readonly GroupWaiters[], reached: ReadonlyMap<StoredGroup, CachedTopic>): Claim[] {
    const all = new Set(asked.filter((waiters) => waiters.need() === "claim"));
    for (const [group, topic] of reached) {
      const waiters = this.groups.get(group.id);
      waiters?.adopt({ topic, group });
      if (waiters?.canClaim()) all.add(waiters);
    }
    return [...all].map((waiters) => {
      const claim = waiters.beginClaim();
      this.claiming.set(claim, waiters);
      return claim;
    });
  }

  finishClaims(claims: readonly Claim[], results: readonly ClaimResult[]): void {
    for (const [index, claim] of claims.entries())
      this.endClaim(claim, (waiters) => waiters.finishClaim(results[index] as ClaimResult));
  }

  abandonClaims(claims: readonly Claim[]): void {
    for (const claim of claims) this.endClaim(claim, (waiters) => waiters.abandonClaim());
  }

  /** This node is about to change the topic, so its groups existed when their pulls arrived. */
  confirmGroups(topicName: string): void {
    for (const waiters of this.groups.values()) if (waiters.topic.name === topicName) waiters.confirmGroup();
  }

  /** Follows a topic that has been read again. */
  follow(topicName: string, topic: CachedTopic | undefined): void {
    for (const waiters of this.groups.values()) {
      if (waiters.topic.name !== topicName) continue;
      const group = topic?.groups.get(waiters.group.name);
      if (topic && group?.id === waiters.group.id) waiters.adopt({ topic, group });
      else this.drop(waiters);
    }
  }

  /** Answers every long poll now, and lets no new one wait. */
  close(): void {
    this.closed = true;
    for (const waiters of this.groups.values()) {
      waiters.dispose();
      for (const pull of waiters.pulls) pull.stopWaiting();
    }
  }

  private waitersOf(cached: CachedGroup): GroupWaiters {
    const { id } = cached.group;
    const waiters = this.groups.get(id) ?? new GroupWaiters(cached, this.parts.clock, (changed) => this.serve(changed));
    this.groups.set(id, waiters);
    waiters.adopt(cached);
    return waiters;
  }

  private serve(waiters: GroupWaiters): void {
    const need = waiters.asking ? undefined : waiters.need();
    if (!need) return;
    waiters.asking = true;
    const done = (): void => {
      waiters.asking = false;
      this.asked.delete(waiters);
      this.serve(waiters);
    };
    const request = need === "claim" ? this.parts.requestClaim(waiters) : this.requestCheck(waiters);
    const answered = request.then(done, (error: unknown) => {
      for (const pull of waiters.pulls) if (!pull.inClaim) pull.fail(error);
      done();
    });
    this.asked.set(waiters, answered);
  }

  private requestCheck(waiters: GroupWaiters): Promise<void> {
    if (!this.nextCheck) {
      const groups: GroupWaiters[] = [];
      const done = new Promise(setImmediate).then(() => {
        this.nextCheck = undefined;
        return this.check(groups);
      });
      this.nextCheck = { groups, done };
    }
    this.nextCheck.groups.push(waiters);
    return this.nextCheck.done;
  }

  private async check(groups: readonly GroupWaiters[]): Promise<void> {
    const { db, cache } = this.parts;
    const overdue = groups.map((waiters) => waiters.beginCheck());
    const heads = new Map(
      (
        await readGroupHeads(
          db,
          groups.map(({ group }) => group.id),
        )
      ).map((head) => [head.groupId, head]),
    );
    const stale = groups.filter(({ group, topic }) => heads.get(group.id)?.topicRevision !== topic.revision);
    await Promise.all([...new Set(stale.map(({ topic }) => topic.name))].map((name) => cache.reload(name)));
    for (const [index, waiters] of groups.entries()) {
      if (this.groups.get(waiters.group.id) !== waiters) continue;
      waiters.confirmGroup();
      waiters.finishCheck(heads.get(waiters.group.id)?.readyAt ?? NEVER_READY, overdue[index] ?? []);
    }
  }

  private endClaim(claim: Claim, end: (waiters: GroupWaiters) => void): void {
    const waiters = this.claiming.get(claim) as GroupWaiters;
    this.claiming.delete(claim);
    end(waiters);
    if (this.groups.get(waiters.group.id) !== waiters) this.drop(waiters);
  }

  private drop(waiters: GroupWaiters): void {
    waiters.dispose();
    if (this.groups.get(waiters.group.id) === waiters) this.groups.delete(waiters.group.id);
    for (const pull of waiters.pulls) if (!pull.inClaim) pull.finish(null);
  }
}
