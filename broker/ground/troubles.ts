import { hostname } from "node:os";
import type { Logger } from "pino";
import { TROUBLE_REASONS, type TroubleReason } from "../../contract/health.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import type { Database } from "../../db/database.ts";
import { DatabaseError, withoutParameters } from "../../db/errors.ts";
import {
  deleteTroublesBefore,
  type NodeTrouble,
  readOtherNodesTroubles,
  saveNodeTroubles,
} from "../../db/health/node-troubles.ts";
import type { Clock } from "./clock.ts";
import type { Presence } from "./presence.ts";
import type { UpkeepTask } from "./upkeep.ts";

/** A trouble that has not happened for this long is over. If it comes back, it is counted anew. */
export const TROUBLE_OVER_MS = 5 * MINUTE_MS;
export const TROUBLE_KEPT_MS = HOUR_MS;
const LOG_EVERY_MS = 30 * SECOND_MS;
/** Further troubles of one reason are counted together, which bounds memory, the log and the pages. */
const MOST_PER_REASON = 20;
const OTHERS = "There are more of this kind than are listed.";
/** Other reasons hit every topic alike. */
export const ABOUT_ONE_TOPIC: readonly TroubleReason[] = ["topic_locked", "dead_letter_loop", "group_full"];

export interface TroubleReport {
  reason: TroubleReason;
  topic?: string | undefined;
  /** A sentence for the operator. It must hold no message body and no secret. */
  detail: string;
  table?: string | undefined;
  /** Goes to the log alone. */
  error?: unknown;
}

interface Entry {
  trouble: NodeTrouble;
  error: unknown;
  loggedAt: number;
  loggedCount: number;
}

interface Parts {
  db: Database;
  clock: Clock;
  log: Logger;
  presence: Presence;
}

/** Remembers why this node refused work, logs it at a bounded rate, and shares it with the other nodes. */
export class Troubles {
  /** Since this node started. */
  readonly totals = new Map<TroubleReason, number>();
  private readonly parts: Parts;
  private readonly node = `${hostname()} (${process.pid})`;
  private readonly entries = new Map<string, Entry>();
  private unsaved = false;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** It does no I/O but for a rare log line, so it may be called for every request. */
  report(report: TroubleReport): void {
    const now = this.parts.clock.now();
    const entry = this.entryFor(report, now);
    this.totals.set(report.reason, (this.totals.get(report.reason) ?? 0) + 1);
    entry.trouble.count++;
    entry.trouble.lastAt = now;
    entry.error = report.error;
    this.unsaved = true;
    this.logIfDue(entry, now);
  }

  /**
   * For a door: gives what to tell the caller about any error, and reports it if it is a 429, 503 or 500.
   * A problem may carry a finer `reason` than its code, and its `topic`, among its extensions.
   */
  refuse(thrown: unknown, topic?: string): Problem {
    const error = withoutParameters(thrown);
    if (!(error instanceof Problem)) {
      const kind = error instanceof DatabaseError ? error.code : ((error as Error | undefined)?.name ?? "unknown");
      this.report({ reason: "internal", detail: `An unexpected error (${kind}). The log has the cause.`, error });
      return new Problem("internal", "The broker met an unexpected error. Its log has the cause.");
    }
    // A test of an alert channel that must wait is no refused work.
    if ((error.status === 429 && error.extensions.reason !== "channel_busy") || error.status >= 500) {
      const given = error.extensions as Partial<TroubleReport>;
      const reason = [given.reason, error.code].find((name) => TROUBLE_REASONS.includes(name as TroubleReason));
      this.report({
        reason: (reason as TroubleReason | undefined) ?? "rate_limited",
        topic: given.topic ?? topic,
        detail: error.message,
        table: given.table,
      });
    }
    return error;
  }

  /** What all nodes have met in the last `withinMs`. While the database is away, what this one has. */
  async recent(withinMs: number): Promise<NodeTrouble[]> {
    const { db, clock, presence } = this.parts;
    const since = clock.now() - withinMs;
    const others = await readOtherNodesTroubles(db, presence.id, since).catch(() => []);
    return [...this.own(), ...others].filter(({ lastAt }) => lastAt >= since);
  }

  /** Logs the counts that the rate limit held back, and writes this node's troubles for the others to read. */
  async flush(): Promise<void> {
    const { db, clock, presence } = this.parts;
    const now = clock.now();
    for (const [key, entry] of this.entries) {
      this.logIfDue(entry, now);
      if (now - entry.trouble.lastAt > TROUBLE_KEPT_MS) this.entries.delete(key);
    }
    if (!this.unsaved) return;
    this.unsaved = false;
    try {
      await deleteTroublesBefore(db, now - TROUBLE_KEPT_MS);
      await saveNodeTroubles(db, presence.id, this.own());
    } catch (error) {
      this.unsaved = true;
      throw error;
    }
  }

  private own(): NodeTrouble[] {
    return [...this.entries.values()].map(({ trouble }) => ({ ...trouble }));
  }

  private entryFor({ reason, topic: named, detail, table }: TroubleReport, now: number): Entry {
    const topic = (ABOUT_ONE_TOPIC.includes(reason) && named) || null;
    const key = troubleKey({ reason, topic, detail });
    const known = this.entries.get(key);
    if (known && now - known.trouble.lastAt < TROUBLE_OVER_MS) {
      known.trouble.detail = detail;
      return known;
    }
    if (!known && detail !== OTHERS && !this.makeRoom(reason, now))
      return this.entryFor({ reason, detail: OTHERS }, now);
    const trouble = { reason, topic, detail, table, node: this.node, count: 0, firstAt: now, lastAt: now };
    const entry = { trouble, error: undefined, loggedAt: Number.NEGATIVE_INFINITY, loggedCount: 0 };
    this.entries.set(key, entry);
    return entry;
  }

  private makeRoom(reason: TroubleReason, now: number): boolean {
    const alike = [...this.entries].filter(([, { trouble }]) => trouble.reason === reason);
    if (alike.length < MOST_PER_REASON) return true;
    const over = alike.find(([, { trouble }]) => now - trouble.lastAt >= TROUBLE_OVER_MS);
    return over !== undefined && this.entries.delete(over[0]);
  }

  private logIfDue(entry: Entry, now: number): void {
    const { reason, topic, detail, count } = entry.trouble;
    if (count === entry.loggedCount || now - entry.loggedAt < LOG_EVERY_MS) return;
    const fields = { reason, topic: topic ?? undefined, times: count - entry.loggedCount, err: entry.error };
    this.parts.log[reason === "internal" ? "error" : "warn"](fields, detail);
    entry.loggedAt = now;
    entry.loggedCount = count;
  }
}

/** Details that differ only in a figure, such as how long to wait, are one trouble. */
export function troubleKey({ reason, topic, detail }: Pick<NodeTrouble, "reason" | "topic" | "detail">): string {
  return `${reason}\n${topic ?? ""}\n${detail.replace(/ \d[\d,.]*/g, "")}`;
}

export function troublesTask(troubles: Troubles): UpkeepTask {
  return { name: "troubles", everyMs: SECOND_MS, step: () => troubles.flush().then(() => false) };
}
