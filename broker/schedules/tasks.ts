import { dueTicks } from "../../contract/cron.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { isLockRefused } from "../../db/errors.ts";
import {
  deleteSchedules,
  lockDueSchedules,
  readOrphanIds,
  readUpcoming,
  type ScheduleRow,
  type Upcoming,
  updateSchedule,
} from "../../db/schedules/schedules.ts";
import type { QueueContext } from "../engine/engine.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { advanceSchedule, SCHEDULES_TASK, waitingFor } from "./ticks.ts";

const READ_AT_ONCE = 500;
const PER_TRANSACTION = 20;
/** How soon a node looks again at what another node, or a change to the topic, has locked. */
const LOCKED_RETRY_MS = 200;
/** A lock that lasts this long is another program's, and is reported. */
const LOCK_PATIENCE_MS = SECOND_MS;

/** If a schedule was this overdue for a check when a node came up, no other node can have been running. */
const PEER_PUBLISHES_WITHIN_MS = 2 * SECOND_MS;
/** A node that has not looked for this long was not really up. */
const LONGEST_GAP_MS = 15 * SECOND_MS;
/** A tick that could not be published for this long counts as missed, whatever held it up. */
const LATEST_MS = 5 * MINUTE_MS;

const checkOf = ({ id, checkAt }: Upcoming): string => `${id}@${checkAt}`;

/** Publishes the ticks that are due. Every node does, and a schedule's row lock decides which one gets a tick. */
class Scheduler implements UpkeepTask {
  readonly name = SCHEDULES_TASK;
  readonly everyMs = SECOND_MS;
  private readonly queue: QueueContext;
  /** Since when this node has been looking for ticks without a break. */
  private upSince = 0;
  private lookedAt = Number.NEGATIVE_INFINITY;
  /** By topic: since when a lock has held its ticks up. */
  private readonly lockedSince = new Map<number, number>();
  /** The checks that were due at the last look. A node that had locked one of them would have moved it on. */
  private lastChecks = new Set<string>();

  constructor(queue: QueueContext) {
    this.queue = queue;
  }

  async step(): Promise<boolean> {
    const { db, clock, upkeep } = this.queue;
    const previous = this.lookedAt;
    this.lookedAt = Number.NEGATIVE_INFINITY;
    const upcoming = await readUpcoming(db, clock.now() + this.everyMs, READ_AT_ONCE);
    const now = clock.now();
    if (now - previous > LONGEST_GAP_MS) this.upSince = now;
    this.lookedAt = now;

    const byTopic = new Map<number, Upcoming[]>();
    for (const one of upcoming)
      if (one.checkAt <= now) byTopic.set(one.topicId, [...(byTopic.get(one.topicId) ?? []), one]);
    for (const topicId of this.lockedSince.keys())
      if (!upcoming.some((one) => one.topicId === topicId)) this.lockedSince.delete(topicId);
    let handled = 0;
    for (const due of byTopic.values()) {
      while (due.length > 0) handled += await this.advance(due.splice(0, PER_TRANSACTION));
    }
    this.lastChecks = new Set(upcoming.filter(({ checkAt }) => checkAt <= now).map(checkOf));
    // Publishing many ticks takes time, and that is no gap. A jump of the clock between steps is one.
    if (handled > 0) this.lookedAt = clock.now();
    if (byTopic.size > 0) upkeep.wake(this.name, LOCKED_RETRY_MS);
    const next = upcoming.find(({ checkAt }) => checkAt > now);
    if (next) upkeep.wake(this.name, next.checkAt - clock.now() + 1);
    return handled > 0;
  }

  /**
   * Ticks that are merely late are all published. Only those from a time when no node was up go by `catchUp`. While a
   * tick is held up, every try moves `checkAt` on, which shows that a node was up.
   */
  private missedBefore({ checkAt }: ScheduleRow, now: number): number {
    return Math.max((checkAt ?? 0) < this.upSince - PEER_PUBLISHES_WITHIN_MS ? this.upSince : 0, now - LATEST_MS);
  }

  private noteLock(topicId: number, topic: string | null): void {
    const { clock, troubles } = this.queue;
    const since = this.lockedSince.get(topicId) ?? clock.now();
    this.lockedSince.set(topicId, since);
    if (topic === null || clock.now() - since < LOCK_PATIENCE_MS) return;
    const detail = `Another database transaction has locked rows of the topic "${topic}", so its schedules are waiting.`;
    troubles.report({ reason: "topic_locked", topic, detail });
  }

  /** Takes schedules of one topic, and returns how many of them no other node had. */
  private async advance(due: Upcoming[]): Promise<number> {
    const { engine, db, clock } = this.queue;
    const [{ topicId, topicName }] = due as [Upcoming];
    const ids = due.map(({ id }) => id);
    try {
      const handled = await engine.transact(async (t) => {
        const rows = await lockDueSchedules(t.tx, ids, t.now);
        const topic = rows.length > 0 && topicName !== null ? await engine.catalog.hold(t.tx, topicName) : undefined;
        // The name may belong to a new topic by now.
        if (topic?.id !== topicId)
          deleteSchedules(
            t.tx,
            rows.map(({ id }) => id),
          );
        else {
          for (const row of rows) {
            await advanceSchedule(this.queue, t, { ...row, topicName: topic.name }, this.missedBefore(row, t.now));
          }
        }
        return new Set(rows.map(({ id }) => id));
      }, false);
      if (due.some((one) => !handled.has(one.id) && this.lastChecks.has(checkOf(one))))
        this.noteLock(topicId, topicName);
      else this.lockedSince.delete(topicId);
      return handled.size;
    } catch (error) {
      if (!isLockRefused(error)) throw error;
      this.noteLock(topicId, topicName);
      // They go to the back, so that one locked topic holds up no other.
      return db.transaction(async (tx) => {
        const now = clock.now();
        const rows = await lockDueSchedules(tx, ids, now);
        for (const row of rows) {
          // Missed ticks are dropped now, since the new `checkAt` no longer shows the downtime.
          const { nextAt } = dueTicks(row, { now, missedBefore: this.missedBefore(row, now), most: 0 });
          await updateSchedule(tx, row.id, waitingFor(nextAt, now + LOCKED_RETRY_MS));
        }
        return rows.length;
      });
    }
  }
}

/** A deleted topic's schedules go when they are next due. This finds the paused ones, which never are. */
async function deleteOrphans({ db }: QueueContext): Promise<boolean> {
  const ids = await readOrphanIds(db, READ_AT_ONCE);
  if (ids.length > 0) await db.transaction(async (tx) => deleteSchedules(tx, ids));
  return ids.length === READ_AT_ONCE;
}

export function scheduleTasks(queue: QueueContext): UpkeepTask[] {
  return [new Scheduler(queue), { name: "schedule-retention", everyMs: HOUR_MS, step: () => deleteOrphans(queue) }];
}
