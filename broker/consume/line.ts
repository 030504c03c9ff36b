import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";
import type { CachedTopic } from "../engine/catalog/cache.ts";
import type { CachedGroup } from "../engine/catalog/lookup.ts";
import { type Claim, type ClaimResult, isHeld } from "./claim.ts";
import type { PullLine, WaitingPull } from "./waiting-pull.ts";

const NONE = Number.POSITIVE_INFINITY;
/** How long claims may skip the ids that they have passed. Another node can still commit one below. */
const FLOOR_TRUST_MS = 250;

/** What a transaction on this node did to a group. */
export interface News {
  lowestFreshId: number;
  detourReadyAt: number;
  leaseEnded: boolean;
}

/** The pulls that wait on one group on this node, and what the node knows about the group's work. */
export class Line implements PullLine {
  topic: CachedTopic;
  group: StoredGroup;
  readonly pulls = new Set<WaitingPull>();
  /** The pulls of the claim in flight. */
  claiming: WaitingPull[] | undefined;
  /** Whether it has asked for a claim that has yet to begin. */
  queued = false;
  usedAt = performance.now();
  /** False once a claim has come up short, until there is news. */
  private mayHaveWork = true;
  private floor = 0;
  private floorSetAt = 0;
  private lowestNewId = NONE;
  private askNext = true;
  private sawDetours = false;
  private throttledUntil = 0;
  private alarm: { at: number; timer: NodeJS.Timeout } | undefined;
  private lookingEverywhere = false;
  private readonly broker: Broker;
  private readonly onChange: (line: Line) => void;

  constructor({ topic, group }: CachedGroup, broker: Broker, onChange: (line: Line) => void) {
    this.topic = topic;
    this.group = group;
    this.broker = broker;
    this.onChange = onChange;
  }

  leave(pull: WaitingPull): void {
    this.pulls.delete(pull);
  }

  reconsider(): void {
    this.onChange(this);
  }

  needsClaim(): boolean {
    if (this.claiming || this.pulls.size === 0) return false;
    if (this.mayHaveWork && this.broker.clock.now() >= this.throttledUntil) return true;
    for (const pull of this.pulls) if (this.wantsLook(pull)) return true;
    return false;
  }

  /** Whether nothing older waits, as far as this node can tell, so that a new delivery may go straight to a pull. */
  takesHandOff(): boolean {
    const { ratePerSecond, maxInFlight } = this.group.settings;
    if (this.claiming || this.pulls.size === 0 || this.mayHaveWork || this.needsClaim()) return false;
    if (isHeld(this.group) || ratePerSecond !== null || maxInFlight !== null) return false;
    return !this.broker.presence.hasPeers || performance.now() - this.floorSetAt < FLOOR_TRUST_MS;
  }

  /** Takes another copy of the group. */
  adopt({ topic, group }: CachedGroup): void {
    if (topic === this.topic) return;
    const changed =
      JSON.stringify([group.settings, group.backfill]) !== JSON.stringify([this.group.settings, this.group.backfill]);
    this.topic = topic;
    this.group = group;
    if (!changed) return;
    this.throttledUntil = 0;
    this.lookAgain();
  }

  /** Notes that the group still existed after the waiting pulls had arrived. */
  confirm(): void {
    for (const pull of this.pulls) pull.sawGroup = true;
  }

  hear({ lowestFreshId, detourReadyAt, leaseEnded }: News): void {
    this.floor = Math.min(this.floor, lowestFreshId);
    this.lowestNewId = Math.min(this.lowestNewId, lowestFreshId);
    if (detourReadyAt !== NONE) this.expectAt(detourReadyAt);
    if (lowestFreshId !== NONE || (leaseEnded && this.group.settings.maxInFlight !== null)) this.wake();
  }

  /** Something is, or will be, ready at this time. It may be anywhere, and more may follow it. */
  expectAt(at: number): void {
    const inMs = at - this.broker.clock.now();
    if (inMs <= 0) {
      this.askNext = true;
      this.wake();
    } else if (at < (this.alarm?.at ?? NONE)) {
      clearTimeout(this.alarm?.timer);
      const ring = (): void => {
        this.alarm = undefined;
        this.expectAt(at);
      };
      this.alarm = { at, timer: setTimeout(ring, Math.min(inMs, MINUTE_MS)).unref() };
    }
  }

  /** Forgets what earlier claims have passed over. */
  lookAgain(): void {
    this.floor = this.lowestNewId = 0;
    this.askNext = true;
    this.wake();
  }

  beginClaim(look: boolean): Claim {
    let wanted = 0;
    const pulls: WaitingPull[] = [];
    for (const pull of this.pulls) {
      if (wanted >= LIMITS.batch) break;
      wanted += pull.terms.max;
      pull.inClaim = true;
      pulls.push(pull);
    }
    const distrusted =
      performance.now() - this.floorSetAt > FLOOR_TRUST_MS || pulls.some((pull) => this.wantsLook(pull));
    if (look && distrusted) this.floor = 0;
    this.lookingEverywhere = look && this.floor === 0;
    if (this.lookingEverywhere) this.floorSetAt = performance.now();
    const { topic, group, floor: fromId, askNext } = this;
    this.claiming = pulls;
    this.mayHaveWork = this.askNext = false;
    this.lowestNewId = NONE;
    return {
      topic,
      group,
      pulls: pulls.map(({ terms }) => terms),
      look,
      fromId,
      askNext,
      detoursLikely: fromId === 0 || askNext || this.sawDetours,
    };
  }

  finishClaim({ granted, more, nextId, sawDetours, nextReadyAt, throttledUntil }: ClaimResult): void {
    const pulls = this.claiming ?? [];
    this.claiming = undefined;
    this.floor = Math.min(nextId, this.lowestNewId);
    this.throttledUntil = throttledUntil ?? 0;
    this.mayHaveWork ||= more;
    this.sawDetours = sawDetours;
    if (nextReadyAt !== null) this.expectAt(nextReadyAt);
    if (throttledUntil !== null) this.expectAt(throttledUntil);
    for (const [index, pull] of pulls.entries()) pull.offer(granted[index] ?? [], more, this.lookingEverywhere);
    this.reconsider();
  }

  /** Ends a claim that was rolled back. With an error its pulls fail; without, they stay for the next. */
  abandonClaim(error?: unknown): void {
    const pulls = this.claiming ?? [];
    this.claiming = undefined;
    for (const pull of pulls) {
      if (error) pull.fail(error);
      else pull.offer([], true, false);
    }
    this.mayHaveWork = true;
    this.lookAgain();
  }

  dispose(): void {
    clearTimeout(this.alarm?.timer);
  }

  /** A lone node hears of all new work, so it puts the look off until the pull would leave with nothing. */
  private wantsLook({ needsLook, overdue }: WaitingPull): boolean {
    return needsLook && (overdue || this.broker.presence.hasPeers);
  }

  private wake(): void {
    if (!isHeld(this.group)) this.mayHaveWork = true;
    this.reconsider();
  }
}
