import { LRUCache } from "lru-cache";
import { byGroup } from "../../contract/lists.ts";
import type { Database } from "../../db/database.ts";
import { isLockRefused } from "../../db/errors.ts";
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
  /** Those whose new consumers a lock has lately kept out. */
  private readonly lockedGroups = new LRUCache<number, true>({ max: MOST_UNSAVED, ttl: 3 * SAVE_CONSUMER_EVERY_MS });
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
    const unknown = await this.db.transaction((tx) => updateConsumers(tx, consumers));
    const fresh = unknown.filter(({ groupId }) => !this.lockedGroups.has(groupId));
    if (await this.insert(fresh)) return;
    // An insert cannot pass a lock over, but must wait for it. So only one group is found out at a time.
    const groups = byGroup(fresh);
    for (const [groupId, ofGroup] of groups)
      if (groups.size === 1 || !(await this.insert(ofGroup))) return void this.lockedGroups.set(groupId, true);
  }

  /** False if a lock kept them out. */
  private insert(consumers: readonly SeenConsumer[]): Promise<boolean> {
    return saveConsumers(this.db, consumers).then(
      () => true,
      (error: unknown) => (isLockRefused(error) ? false : Promise.reject(error)),
    );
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
