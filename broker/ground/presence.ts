import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { HOUR_MS } from "../../contract/limits.ts";
import type { Database } from "../../db/database.ts";
import { isUnused, raiseIds } from "../../db/ids.ts";
import { deleteNode, deleteNodesSeenBefore, readPulse, saveNode } from "../../db/queue/nodes.ts";
import type { Clock } from "./clock.ts";
import type { UpkeepTask } from "./upkeep.ts";

/** A node that has been silent for this long is taken to be gone. */
export const NODE_SILENCE_MS = 10_000;

/** This node's row among the nodes that share the database. */
export class Presence {
  readonly id = randomUUID();
  /** Whether work can arrive that this node does not see being published. */
  hasPeers = false;
  /** By the database's clock, from the first heartbeat on. */
  startedAt: number | undefined;
  /** The time that this node last wrote to its row. */
  private savedAt: number | undefined;
  /** The database may have been restored, and its ids have not been raised since. */
  private idsInDoubt = false;
  private beating: Promise<unknown> = Promise.resolve();
  private readonly db: Database;
  private readonly clock: Clock;

  constructor(db: Database, clock: Clock) {
    this.db = db;
    this.clock = clock;
    db.connections.beforeResuming(async (connection) => {
      if (this.startedAt === undefined) return;
      this.idsInDoubt = true;
      await raiseIds(connection);
      this.idsInDoubt = false;
    });
  }

  /** Sets the clock, looks for other nodes, and writes this one's row. It fails if the database takes no writes. */
  beat(): Promise<void> {
    const beat = this.beating.then(() => this.beatOnce());
    this.beating = beat.catch(() => {});
    return beat;
  }

  /** Makes sure that no id is given out again, if the database may have gone back in time. */
  async secureIds(): Promise<void> {
    if (!this.idsInDoubt) return;
    await this.db.borrow(raiseIds);
    this.idsInDoubt = false;
  }

  async leave(): Promise<void> {
    await deleteNode(this.db, this.id);
  }

  private async beatOnce(): Promise<void> {
    const { db, clock } = this;
    const pulse = await readPulse(db, this.id);
    clock.observe(pulse.now);
    const seenAt = clock.now();
    this.hasPeers = pulse.peerSeenAt !== null && pulse.peerSeenAt > seenAt - NODE_SILENCE_MS;
    const isStart = this.startedAt === undefined;
    // A row that is older than this node wrote it, or gone, shows that a backup was loaded meanwhile.
    const wentBack = this.savedAt !== undefined && (pulse.ownSeenAt ?? 0) < this.savedAt;
    if (isStart) await deleteNodesSeenBefore(db, seenAt - HOUR_MS);
    if (wentBack) db.connections.announceServerChange();
    if (wentBack || (isStart && !(await db.borrow(isUnused)))) {
      this.idsInDoubt = true;
      // A full table must not keep the node from starting. The heartbeat task tries again, and reports a failure.
      await this.secureIds().catch(() => {});
    }
    this.startedAt ??= seenAt;
    await saveNode(db, {
      id: this.id,
      host: hostname(),
      pid: process.pid,
      startedAt: this.startedAt,
      seenAt,
      clockSkewMs: clock.skewMs(),
    });
    this.savedAt = seenAt;
  }
}

export function heartbeatTask(presence: Presence): UpkeepTask {
  return {
    name: "heartbeat",
    everyMs: 1000,
    async step(): Promise<boolean> {
      await presence.beat();
      await presence.secureIds();
      return false;
    },
  };
}
