import { LRUCache } from "lru-cache";
import type { Database } from "../../db/database.ts";
import { type SeenConsumer, saveActiveAt, saveConsumers, updateConsumers } from "../../db/queue/consumers.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Clock } from "../ground/clock.ts";
import type { PullTerms } from "./claims/terms.ts";
import type { Waiters } from "./waiters.ts";

const SAVE_CONSUMER_EVERY_MS = 5000;
const MOST_UNSAVED = 5000;
/** A group whose row stays locked, or is gone, is not tried for ever. */
const RETRY_FOR_MS = 60_000;

/** Who has been pulling, gathered in memory so that a pull costs no write for it. */
export class ConsumerLog {
  private readonly db: Database;
  private readonly clock: Clock;
  private readonly waiters: Waiters;
  private readonly savedAt = new LRUCache<string, number>({ max: 20_000 });
  private consumers: SeenConsumer[] = [];
  /** When each expiring group was last used. */
  private readonly activeAt = new Map<number, number>();

  constructor(db: Database, clock: Clock, waiters: Waiters) {
    this.db = db;
    this.clock = clock;
    this.waiters = waiters;
  }

  noteActivity({ id, settings }: StoredGroup): void {
    if (settings.expiresAfterMs !== null) this.activeAt.set(id, this.clock.now());
  }

  notePull(group: StoredGroup, { consumer, version }: Pick<PullTerms, "consumer" | "version">): void {
    this.noteActivity(group);
    const seenAt = this.clock.now();
    const key = `${group.id}:${consumer}:${version}`;
    if (seenAt - (this.savedAt.get(key) ?? 0) < SAVE_CONSUMER_EVERY_MS || this.consumers.length >= MOST_UNSAVED) return;
    this.savedAt.set(key, seenAt);
    this.consumers.push({ groupId: group.id, name: consumer ?? "", version, seenAt });
  }

  async save(): Promise<void> {
    for (const { group, pulls } of this.waiters.waiting()) for (const { terms } of pulls) this.notePull(group, terms);
    const consumers = this.consumers.splice(0);
    if (this.activeAt.size > 0) await this.saveActivity(new Map(this.activeAt));
    if (consumers.length > 0) await this.saveSeen(consumers);
  }

  /** A locked row must not make the consumers of other groups look gone. */
  private async saveSeen(consumers: readonly SeenConsumer[]): Promise<void> {
    await saveConsumers(this.db, await this.db.transaction((tx) => updateConsumers(tx, consumers)));
  }

  private async saveActivity(activeAt: ReadonlyMap<number, number>): Promise<void> {
    try {
      const saved = new Set(await this.db.transaction((tx) => saveActiveAt(tx, activeAt)));
      for (const [id, at] of activeAt)
        if (this.activeAt.get(id) === at && (saved.has(id) || this.clock.now() - at > RETRY_FOR_MS))
          this.activeAt.delete(id);
    } catch (error) {
      // Otherwise an outage would count as time without pulls.
      for (const id of activeAt.keys()) this.activeAt.set(id, this.clock.now());
      throw error;
    }
  }
}
