import { dueTicks } from "../../contract/cron.ts";
import type { Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import {
  changedSchedule,
  outcomeOfRun,
  type ScheduleBody,
  type ScheduleState,
  scheduleNotFound,
  shownMessage,
  tickMessages,
} from "../../contract/schedule-rules.ts";
import { SCHEDULE_LIMITS, type Schedule } from "../../contract/schedules.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type MemoryMessage, stateOf } from "./message.ts";
import type { MemoryTopic } from "./topic.ts";

interface MemorySchedule extends ScheduleState {
  name: string;
  createdAt: number;
  error: string | null;
  runs: { at: number; message: MemoryMessage; by: string | null }[];
}

/** The schedules of one in-memory topic. There is no downtime here, so no tick is ever missed. */
export class MemorySchedules {
  readonly #topic: MemoryTopic;
  readonly #schedules = new Map<string, MemorySchedule>();

  constructor(topic: MemoryTopic) {
    this.#topic = topic;
  }

  /** A refused tick is left out: it is tried again after every call. */
  nextAt(): number {
    return [...this.#schedules.values()].reduce(
      (soonest, { nextAt, error }) => Math.min(soonest, error ? Infinity : (nextAt ?? Infinity)),
      Infinity,
    );
  }

  publishDue(now: number): void {
    for (const schedule of this.#schedules.values()) {
      try {
        while (schedule.nextAt !== null && schedule.nextAt <= now) {
          const { nextAt } = dueTicks(schedule, { now, missedBefore: 0, most: 1 });
          this.#publish(schedule, schedule.nextAt, null, now);
          Object.assign(schedule, { nextAt, error: null });
        }
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        schedule.error = error.message;
      }
    }
  }

  put(name: string, change: ScheduleBody, now: number): Schedule {
    const current = this.#schedules.get(name);
    this.#schedules.set(name, {
      name,
      createdAt: now,
      runs: [],
      ...current,
      ...changedSchedule(current, change, now),
      error: null,
    });
    return this.get(name, now);
  }

  get(name: string, now: number): Schedule {
    const { messageJson, nextAt, createdAt, runs, ...settings } = this.#existing(name);
    return {
      ...settings,
      topic: this.#topic.name,
      message: shownMessage({ messageJson }),
      bodyOmitted: false,
      nextAt: isoTimeOrNull(nextAt),
      createdAt: isoTime(createdAt),
      runs: runs.map(({ at, message, by }) => {
        const states = [...this.#topic.deliveriesOf([message])].map(([, delivery]) => stateOf(delivery, now));
        return { at: isoTime(at), messageId: message.fields.id, by, outcome: outcomeOfRun(states) };
      }),
    };
  }

  delete(name: string): { deleted: true } {
    this.#schedules.delete(this.#existing(name).name);
    return { deleted: true };
  }

  run(name: string, now: number): Published {
    return this.#publish(this.#existing(name), now, "InMemoryQueue", now);
  }

  #publish(schedule: MemorySchedule, at: number, by: string | null, now: number): Published {
    const [published] = this.#topic.publish(tickMessages(schedule, [at]), now);
    const message = this.#topic.messages.at(-1) as MemoryMessage;
    schedule.runs = [{ at, message, by }, ...schedule.runs].slice(0, SCHEDULE_LIMITS.runsKept);
    return published as Published;
  }

  #existing(name: string): MemorySchedule {
    const schedule = this.#schedules.get(name);
    if (!schedule) throw scheduleNotFound(this.#topic.name, name);
    return schedule;
  }
}
