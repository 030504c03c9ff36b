import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { readLiveTopics, readWatchedGroups } from "../../db/insight/watched-groups.ts";
import { type Activity, binDuration } from "../../domain/activity.ts";
import type { Committed } from "../engine/deliveries/committed.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { Histogram } from "./histogram.ts";

const HANDLER_BOUNDS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300];
const WAIT_BOUNDS = [0.01, 0.1, 1, 5, 15, 60, 300, 1800, 10_800];

export class GroupCounters {
  added = 0;
  succeeded = 0;
  /** The consumer reported a failure. */
  failed = 0;
  /** The lease ran out. */
  expired = 0;
  retries = 0;
  died = 0;
  redriven = 0;
  handlerTimes: Histogram | undefined;
  waitTimes: Histogram | undefined;

  add({ published = 0, died = 0, redriven = 0, attempts = [], durations, waits }: Activity): void {
    this.added += published;
    this.died += died;
    this.redriven += redriven;
    for (const { succeeded, failed, lost = 0, retries } of attempts) {
      this.succeeded += succeeded;
      this.failed += failed - lost;
      this.expired += lost;
      this.retries += retries;
    }
    if (durations) this.handlerTimes = addBins(this.handlerTimes ?? new Histogram(HANDLER_BOUNDS), durations);
    if (waits) this.waitTimes = addBins(this.waitTimes ?? new Histogram(WAIT_BOUNDS), waits);
  }
}

function addBins(histogram: Histogram, bins: Record<number, number>): Histogram {
  for (const bin in bins) histogram.add(binDuration(Number(bin)) / SECOND_MS, bins[bin]);
  return histogram;
}

function increase<Key>(totals: Map<Key, number>, key: Key, by: number): void {
  totals.set(key, (totals.get(key) ?? 0) + by);
}

/**
 * What this node has committed since it started. Each change is committed by one node, so the nodes' counters add up.
 * It reads the sums that a transaction makes for the ledger, so it does no work for each message.
 */
export class Counters {
  /** By the group's id. */
  readonly groups = new Map<number, GroupCounters>();
  /** By the topic's name. */
  readonly published = new Map<string, number>();
  /** By the topic's id. */
  readonly dropped = new Map<number, number>();
  private readonly queue: QueueContext;

  constructor(queue: QueueContext) {
    this.queue = queue;
    queue.engine.onCommit((committed) => this.count(committed));
  }

  /** Groups and topics can come and go all day, and their counters must not pile up. */
  get task(): UpkeepTask {
    return { name: "counters", everyMs: 10 * MINUTE_MS, step: () => this.forgetDeleted().then(() => false) };
  }

  private count({ ledger, stored, dropped }: Committed): void {
    for (const [topic, messages] of stored) increase(this.published, topic, messages);
    for (const { topicId } of dropped) increase(this.dropped, topicId, 1);
    for (const { groupId, activity } of ledger) {
      if (!activity) continue;
      const counters = this.groups.get(groupId) ?? new GroupCounters();
      this.groups.set(groupId, counters);
      counters.add(activity);
    }
  }

  private async forgetDeleted(): Promise<void> {
    const { db } = this.queue;
    // Taken before reading, so that what is created meanwhile is kept.
    const groupIds = new Set(this.groups.keys());
    const topicNames = new Set(this.published.keys());
    const topicIds = new Set(this.dropped.keys());
    if (groupIds.size + topicNames.size + topicIds.size === 0) return;
    for (const { id } of await readWatchedGroups(db, {})) groupIds.delete(id);
    for (const { id, name } of await readLiveTopics(db, null)) {
      topicIds.delete(id);
      topicNames.delete(name);
    }
    for (const id of groupIds) this.groups.delete(id);
    for (const name of topicNames) this.published.delete(name);
    for (const id of topicIds) this.dropped.delete(id);
  }
}
