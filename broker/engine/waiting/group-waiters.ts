import { LIMITS } from "../../../contract/limits.ts";
import { NEVER_READY, placeOf } from "../../../db/queue/delivery-rows.ts";
import type { StoredGroup } from "../../../domain/catalog.ts";
import type { Clock } from "../../ground/clock.ts";
import type { CachedGroup, CachedTopic } from "../catalog/cache.ts";
import { isHeld, limitsInFlight } from "../claims/allowance.ts";
import type { Claim, ClaimResult, Granted, PullTerms } from "../claims/terms.ts";
import { Alarm } from "./alarm.ts";
import type { Subscription } from "./subscription.ts";
import { Throughput } from "./throughput.ts";
import type { Waiter } from "./waiter.ts";
import { WaitingPull } from "./waiting-pull.ts";

const NONE = Number.POSITIVE_INFINITY;
/** How long claims may skip the ids that they have passed, and trust that the tables are empty. Another node can add to both. */
const SKIP_IDS_FOR_MS = 250;
/** Work that is ready but locked is tried for again after 2, 4, 8… ms. After this many tries, overdue pulls give up. */
const MOST_MISSES = 7;

const lastIdOf = (granted: readonly Granted[]): number => granted.at(-1)?.delivery.messageId ?? 0;

/**
 * The pulls that wait on one group on this node, and what the node knows of the group's work. It asks for a claim, which
 * is a transaction, when there may be work; and for a check, which is one plain read, to learn whether there is none.
 */
export class GroupWaiters {
  topic: CachedTopic;
  group: StoredGroup;
  readonly pulls = new Set<Waiter>();
  /** Whether a claim or check that it asked for has yet to end. */
  asking = false;
  /** When a pull last arrived. */
  pulledAt = performance.now();
  readonly served = new Throughput();

  private readonly clock: Clock;
  private readonly onChange: (waiters: GroupWaiters) => void;
  /** The pulls that have stopped waiting, and are answered as soon as the tables have been looked at. */
  private readonly overdue = new Set<Waiter>();
  /** The pulls of the claim in flight. */
  private claiming: Waiter[] | undefined;
  /** False once a claim has come up short, until something wakes it. */
  private mayHaveWork = true;
  /** Whether it must find out when the next delayed delivery is due. */
  private needsCheck = true;
  private limited = false;
  /** The last claim took all that there was. */
  private drained = false;
  private hasSubscriptions = false;
  private fromId = 0;
  private fromStartAt = 0;
  /** The lowest fresh id that was committed while the claim was in flight. */
  private lowestNewId = NONE;
  private misses = 0;
  private retryTimer: NodeJS.Timeout | undefined;
  private readonly alarm = new Alarm((at) => {
    // Only the earliest time is remembered, so the next one must be read.
    this.needsCheck ||= at <= this.clock.now();
    this.expectAt(at);
    this.onChange(this);
  });

  constructor({ topic, group }: CachedGroup, clock: Clock, onChange: (waiters: GroupWaiters) => void) {
    this.topic = topic;
    this.group = group;
    this.clock = clock;
    this.onChange = onChange;
  }

  add(terms: PullTerms, waitMs: number): WaitingPull {
    const pull = new WaitingPull(terms, waitMs, (changed) => this.follow(changed));
    this.pulls.add(pull);
    this.pulledAt = performance.now();
    this.follow(pull);
    return pull;
  }

  /** Returns what ends its wait. */
  join(subscription: Subscription): () => void {
    this.pulls.add(subscription);
    this.hasSubscriptions = true;
    this.pulledAt = performance.now();
    this.onChange(this);
    return () => void this.pulls.delete(subscription);
  }

  canClaim(): boolean {
    return !this.claiming && this.pulls.size > 0 && !isHeld(this.group, this.clock.now());
  }

  /** What it needs next, if anything. */
  need(): "claim" | "check" | undefined {
    if (this.claiming || this.pulls.size === 0) return undefined;
    if (this.mayHaveWork && this.canClaim()) return "claim";
    if (this.retryTimer) return undefined;
    return this.needsCheck || this.overdue.size > 0 ? "check" : undefined;
  }

  /** Takes a newer copy of the group. */
  adopt({ topic, group }: CachedGroup): void {
    if (topic.revision < this.topic.revision && topic.readAt <= this.topic.readAt) return;
    const changed = group.revision !== this.group.revision;
    this.topic = topic;
    this.group = group;
    if (changed) this.lookFromStart(true);
  }

  /** Notes that the group still existed after the waiting pulls had arrived. */
  confirmGroup(): void {
    for (const pull of this.pulls) pull.sawGroup = true;
  }

  freshDeliveryAdded(messageId: number): void {
    this.fromId = Math.min(this.fromId, messageId);
    this.lowestNewId = Math.min(this.lowestNewId, messageId);
    this.mayHaveWork = true;
  }

  leaseEnded(): void {
    this.mayHaveWork ||= this.limited || limitsInFlight(this.group);
  }

  /** Something is, or will be, ready at this time. */
  expectAt(at: number): void {
    const inMs = at - this.clock.now();
    if (inMs <= 0) this.mayHaveWork = true;
    else this.alarm.set(at, inMs);
  }

  beginCheck(): Waiter[] {
    this.needsCheck = false;
    return [...this.overdue];
  }

  /** `readyAt` is when the group's next delivery can be pulled. `overdue` are the pulls that `beginCheck` gave. */
  finishCheck(readyAt: number, overdue: readonly Waiter[]): void {
    const now = this.clock.now();
    const hasWork = readyAt <= now && !isHeld(this.group, now);
    if (!hasWork || this.misses >= MOST_MISSES) for (const pull of overdue) if (!pull.inClaim) pull.finish([]);
    if (!hasWork) {
      this.misses = 0;
      if (readyAt !== NEVER_READY && !this.group.settings.paused)
        this.expectAt(Math.max(readyAt, this.group.pausedUntil ?? 0));
      return;
    }
    // What is ready hides when the delivery after it is due.
    this.needsCheck = true;
    if (this.claiming || this.retryTimer) return;
    if (this.misses++ === 0) this.lookFromStart(false);
    else {
      const retry = (): void => {
        this.retryTimer = undefined;
        this.lookFromStart(false);
      };
      this.retryTimer = setTimeout(retry, 2 ** Math.min(this.misses - 1, MOST_MISSES)).unref();
    }
  }

  beginClaim(): Claim {
    let wanted = 0;
    const pulls: PullTerms[] = [];
    this.claiming = [];
    for (const pull of this.pulls) {
      // Subscriptions take turns, so the first must not keep the others out.
      if ((this.hasSubscriptions ? pulls.length : wanted) >= LIMITS.batch) break;
      const terms = pull.beginClaim();
      if (!terms) continue;
      wanted += terms.max;
      pulls.push(terms);
      this.claiming.push(pull);
    }
    if (performance.now() - this.fromStartAt > SKIP_IDS_FOR_MS) this.fromId = 0;
    if (this.fromId === 0) this.fromStartAt = performance.now();
    const seemsEmpty = this.drained && !this.mayHaveWork && this.fromId > 0;
    this.mayHaveWork &&= pulls.length === 0;
    this.lowestNewId = NONE;
    const { topic, group, fromId } = this;
    return { topic, group, pulls, fromId, seemsEmpty, isBusy: this.served.isBusy };
  }

  finishClaim({ granted, served, more, limited, contended, allowedAt }: ClaimResult): void {
    const pulls = this.claiming ?? [];
    this.claiming = undefined;
    const lastFresh = served.findLast((delivery) => placeOf(delivery) === "fresh");
    this.fromId = Math.min(lastFresh ? lastFresh.messageId + 1 : this.fromId, this.lowestNewId);
    this.mayHaveWork ||= more;
    this.needsCheck = (this.needsCheck && !limited) || contended;
    this.limited = limited;
    this.drained = !(more || limited || contended);
    if (served.length > 0) this.served.count(served.length);
    if (served.length > 0 || limited) this.misses = 0;
    if (allowedAt !== null) this.expectAt(allowedAt);
    const shares = pulls.map((pull, index) => ({ pull, share: granted[index] ?? [] }));
    // The subscription that got the last delivery ends up last in line.
    if (this.hasSubscriptions) shares.sort((a, b) => lastIdOf(a.share) - lastIdOf(b.share));
    for (const { pull, share } of shares) {
      pull.sawGroup = true;
      pull.offer(share, limited && !more);
    }
    this.onChange(this);
  }

  /** Ends a claim that was rolled back. Its pulls stay for the next. */
  abandonClaim(): void {
    for (const pull of this.claiming ?? []) pull.offer([], false);
    this.claiming = undefined;
    this.lookFromStart(false);
  }

  dispose(): void {
    this.alarm.stop();
    clearTimeout(this.retryTimer);
    this.retryTimer = undefined;
  }

  private follow(pull: WaitingPull): void {
    if (pull.done) {
      this.pulls.delete(pull);
      this.overdue.delete(pull);
      return;
    }
    if (pull.timeIsUp) this.overdue.add(pull);
    this.onChange(this);
  }

  /** Forgets what earlier claims have passed over. */
  private lookFromStart(alsoCheck: boolean): void {
    this.fromId = this.lowestNewId = 0;
    this.mayHaveWork = true;
    this.needsCheck ||= alsoCheck;
    this.onChange(this);
  }
}
