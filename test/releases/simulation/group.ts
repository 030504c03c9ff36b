import { entryIn } from "../../../contract/lists.ts";
import type { DeadReason } from "../../../contract/states.ts";
import { type Activity, type ActivityEntry, durationBin, waitBin } from "../../../domain/activity.ts";
import type { Draws } from "./random.ts";
import type { Fault, Moment, Service } from "./scenario.ts";

/** Deliveries that have had the same fate so far. Times are seconds. */
interface Cohort {
  count: number;
  dueAt: number;
  attempts: number;
  failures: number;
  /** The sticky fault that failed them. */
  cursed?: string;
}

interface Held {
  cohort: Cohort;
  ms: number;
  waitMs: number;
  consumer: string | null;
  version: string | null;
  fate: Fault | "success" | "lost";
}

const LOST = "Lease expired: the consumer did not answer in time";
const ABORTED = { title: "AbortError: the service is shutting down", share: 1 };
const OLD_BUG = { title: "RangeError: an order from last week has no lines", share: 1, fatal: true };
/** Handler times are log-normal. Each pair is a factor, and its share of what the pairs before it left. */
const SPREAD = [
  [4, 0.005],
  [2.4, 0.04],
  [1.5, 0.2],
  [1, 0.55],
  [0.6, 1],
] as const;

const partOf = ({ dueAt, attempts, failures, cursed }: Cohort, count: number) => ({
  count,
  dueAt,
  attempts,
  failures,
  cursed,
});

/** One group with its consumers, second by second. It reports what the engine would. */
export class SimulatedGroup {
  due = 0;
  backlog = 0;
  lastPullAt: number | null = null;
  private readonly pending: Cohort[] = [];
  private queued = 0;
  private readonly retries = new Map<number, Cohort[]>();
  private readonly answers = new Map<number, Held[]>();
  private spare = 0;
  private activity: Activity = {};
  private readonly service: Service;
  private readonly draws: Draws;

  constructor(service: Service, draws: Draws) {
    this.service = service;
    this.draws = draws;
  }

  tick(t: number, moment: Moment, at: number): ActivityEntry | undefined {
    const [due, backlog] = [this.due, this.backlog];
    this.activity = {};
    const published = this.draws.poisson(this.service.rate * moment.traffic) + Math.round(moment.batch);
    const blocked = this.draws.binomial(published, moment.blocked);
    if (published > 0) this.activity.published = published;
    if (moment.redriven > 0) this.activity.redriven = moment.redriven;
    this.due += blocked;
    this.backlog += blocked;
    this.enqueue({ count: published - blocked, dueAt: t, attempts: 0, failures: 0 });
    this.enqueue({ count: moment.redriven, dueAt: t, attempts: 4, failures: 0, cursed: OLD_BUG.title });
    for (const cohort of this.retries.get(t) ?? []) {
      this.backlog -= cohort.count;
      this.enqueue(cohort);
    }
    this.retries.delete(t);
    while (this.pending[0] && t - this.pending[0].dueAt >= moment.ttl) this.drop(this.pending[0].count, "expired");
    this.consume(t, moment, at);
    if (this.queued > moment.maxLength) this.drop(this.queued - moment.maxLength, "overflow");
    for (const held of this.answers.get(t) ?? []) this.answer(held, t, moment);
    this.answers.delete(t);
    if (this.due !== due) this.activity.dueGrowth = this.due - due;
    const growth = this.backlog - backlog;
    return growth !== 0 || Object.keys(this.activity).length > 0
      ? { groupId: 1, at, growth, activity: this.activity }
      : undefined;
  }

  private enqueue(cohort: Cohort) {
    if (cohort.count === 0) return;
    this.pending.push(cohort);
    this.queued += cohort.count;
    this.due += cohort.count;
    this.backlog += cohort.count;
  }

  private take(most: number) {
    const taken: Cohort[] = [];
    for (let left = Math.min(most, this.queued); left > 0; ) {
      const head = this.pending[0]!;
      const count = Math.min(left, head.count);
      taken.push(partOf(head, count));
      head.count -= count;
      if (head.count === 0) this.pending.shift();
      left -= count;
      this.queued -= count;
      this.backlog -= count;
    }
    return taken;
  }

  private drop(count: number, reason: DeadReason) {
    this.take(count);
    this.due -= count;
    this.die(count, reason);
  }

  private die(count: number, reason?: DeadReason) {
    this.activity.died = (this.activity.died ?? 0) + count;
    if (reason)
      this.activity.deaths = { ...this.activity.deaths, [reason]: (this.activity.deaths?.[reason] ?? 0) + count };
  }

  private consume(t: number, moment: Moment, at: number) {
    const { rate, load, handlerMs, batchSize, instances } = this.service;
    const holds = Math.ceil(((rate / load) * handlerMs) / 1000 / instances) * batchSize;
    if (moment.killed !== null)
      for (const cohort of this.take(holds)) this.lease(cohort, t, moment, "lost", 0, moment.killed);
    if (moment.aborts) for (const cohort of this.take(holds)) this.lease(cohort, t, moment, ABORTED, handlerMs);
    if (moment.present <= 0) return;
    if (at - (this.lastPullAt ?? 0) >= 5000) this.lastPullAt = at;
    if (moment.paused) return;
    if (moment.handsBack) {
      if (this.queued > 0) this.activity.released = this.queued;
      return;
    }
    const capacity = ((rate / load) * moment.present * moment.capacity) / moment.slower;
    this.spare = Math.min(this.spare, 1) + capacity * (1 + 0.05 * this.draws.normal());
    // Behind a backlog batches are full, and each delivery is held until its whole batch is done.
    const fill = Math.min(batchSize, 1 + (batchSize * Math.max(this.queued - capacity, 0)) / Math.max(capacity, 1));
    const ms = handlerMs * moment.slower * fill;
    for (const cohort of this.take(Math.floor(this.spare))) {
      this.spare -= cohort.count;
      this.attempt(cohort, t, moment, ms);
    }
  }

  private attempt(cohort: Cohort, t: number, moment: Moment, ms: number) {
    let left = cohort.count;
    const part = (share: number, fate: Held["fate"], partMs = ms) => {
      const count = this.draws.binomial(left, share);
      left -= count;
      if (count > 0) this.lease(partOf(cohort, count), t, moment, fate, partMs);
    };
    const curse = cohort.cursed && [OLD_BUG, ...moment.faults].find(({ title }) => title === cohort.cursed);
    if (curse) part(1, curse);
    part(moment.hangs, "lost");
    for (const fault of moment.faults) if (!fault.sticky || cohort.attempts === 0) part(fault.share, fault);
    part(moment.tail, "success", ms + moment.tailMs);
    part(1, "success");
  }

  private lease(cohort: Cohort, t: number, moment: Moment, fate: Held["fate"], ms: number, instance?: number) {
    const { named, versioned, instances, lease } = this.service;
    const isNew = this.draws.chance(moment.upgraded) && (instance === undefined || moment.upgraded === 1);
    const consumer = named ? `worker-${instance ?? this.draws.whole(0, instances - 1)}` : null;
    const held = {
      cohort,
      fate,
      ms,
      waitMs: (t - cohort.dueAt) * 1000 + 4,
      consumer,
      version: versioned ? (isNew ? "2" : "1") : null,
    };
    const answerAt = t + (fate === "lost" ? lease : Math.floor(ms / 1000));
    entryIn(this.answers, answerAt, () => []).push(held);
  }

  private answer({ fate, ms, waitMs, consumer, version, cohort }: Held, t: number, moment: Moment) {
    const { activity } = this;
    const { count, attempts } = cohort;
    const [failed, lost] = [fate === "success" ? 0 : count, fate === "lost" ? count : 0];
    this.due -= count;
    activity.attempts ??= [];
    activity.attempts.push({
      consumer,
      version,
      succeeded: count - failed,
      failed,
      retries: attempts > 0 ? count : 0,
      lost,
    });
    const add = (times: "waits" | "durations", bin: number, more: number) => {
      activity[times] ??= {};
      if (more > 0) activity[times][bin] = (activity[times][bin] ?? 0) + more;
      return more;
    };
    if (attempts === 0) add("waits", waitBin(waitMs), count);
    let untimed = count - lost;
    for (const [factor, share] of SPREAD)
      untimed -= add("durations", durationBin(ms * factor), this.draws.binomial(untimed, share));
    if (fate === "success") return;
    const fault: Fault = fate === "lost" ? { title: LOST, share: 1 } : fate;
    activity.errors ??= {};
    const { failures = 0, firstFailures = 0 } = activity.errors[fault.title] ?? {};
    activity.errors[fault.title] = {
      failures: failures + count,
      firstFailures: firstFailures + (attempts === 0 ? count - lost : 0),
      dead: 0,
    };
    if (fault.fatal) return this.die(count, "rejected");
    if (cohort.failures >= moment.maxRetries) return this.die(count, lost ? undefined : "exhausted");
    const dueAt = t + Math.round(10 * 2 ** cohort.failures * this.draws.between(0.8, 1.2));
    const retry = {
      count,
      dueAt,
      attempts: attempts + 1,
      failures: cohort.failures + 1,
      cursed: fault.sticky ? fault.title : undefined,
    };
    entryIn(this.retries, dueAt, () => []).push(retry);
    this.backlog += count;
  }
}
