import { Refusal } from "../../domain/amqp/refusal.ts";
import { AMQP_LIMITS } from "./limits.ts";

const { backlogBytes, heldBytes, unsentBytes } = AMQP_LIMITS;

/** What all connections of a node hold together. */
export class NodeMemory {
  backlogBytes = 0;
  /** As of the listener's last tick. */
  unsentBytes = 0;
  /** From when the backlog passes its limit until half of it is stored. */
  isOverloaded = false;

  get isCongested(): boolean {
    return this.unsentBytes > unsentBytes.node;
  }

  addBacklog(bytes: number): void {
    this.backlogBytes += bytes;
    this.isOverloaded = this.backlogBytes > backlogBytes.node / (this.isOverloaded ? 2 : 1);
  }
}

/** What one connection holds of what its client has sent. */
export class ConnectionMemory {
  backlogBytes = 0;
  heldBytes = 0;
  /** Since the backlog last shrank, as the listener's ticks count it. */
  stalledMs = 0;
  private readWhileStalled = 0;
  private readonly node: NodeMemory;
  private readonly onShrink: () => void;

  constructor(node: NodeMemory, onShrink: () => void) {
    this.node = node;
    this.onShrink = onShrink;
  }

  get isFull(): boolean {
    const limit = this.node.isOverloaded ? 0 : backlogBytes.connection;
    return this.backlogBytes > limit || this.readWhileStalled > 2 * backlogBytes.connection;
  }

  /** A command that waits keeps the whole chunk that it arrived in, so those are bounded too. */
  noteRead(bytes: number): void {
    if (this.backlogBytes > 0) this.readWhileStalled += bytes;
  }

  /** Negative when work is done. */
  addBacklog(bytes: number): void {
    this.backlogBytes += bytes;
    this.node.addBacklog(bytes);
    if (bytes >= 0) return;
    this.stalledMs = this.readWhileStalled = 0;
    this.onShrink();
  }

  /** Negative when the client has finished what it began. */
  hold(bytes: number): void {
    if (this.heldBytes + bytes > heldBytes.connection) {
      const limit = `${heldBytes.connection} bytes in unfinished messages and open transactions`;
      throw new Refusal("RESOURCE_ERROR", `this connection is over its limit of ${limit}; commit more often`);
    }
    this.heldBytes += bytes;
  }
}
