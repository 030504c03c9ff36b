import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { HOUR_MS } from "../../contract/limits.ts";
import type { Database } from "../../db/database.ts";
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
  private startedAt: number | undefined;
  private readonly db: Database;
  private readonly clock: Clock;

  constructor(db: Database, clock: Clock) {
    this.db = db;
    this.clock = clock;
  }

  /** Sets the clock, looks for other nodes, and writes this one's row. It fails if the database takes no writes. */
  async beat(): Promise<void> {
    const { db, clock } = this;
    const pulse = await readPulse(db, this.id);
    clock.observe(pulse.now);
    const seenAt = clock.now();
    this.hasPeers = pulse.peerSeenAt !== null && pulse.peerSeenAt > seenAt - NODE_SILENCE_MS;
    if (this.startedAt === undefined) await deleteNodesSeenBefore(db, seenAt - HOUR_MS);
    this.startedAt ??= seenAt;
    await saveNode(db, {
      id: this.id,
      host: hostname(),
      pid: process.pid,
      startedAt: this.startedAt,
      seenAt,
      clockSkewMs: clock.skewMs(),
    });
  }

  async leave(): Promise<void> {
    await deleteNode(this.db, this.id);
  }
}

export function heartbeatTask(presence: Presence): UpkeepTask {
  return { name: "heartbeat", everyMs: 1000, step: () => presence.beat().then(() => false) };
}
