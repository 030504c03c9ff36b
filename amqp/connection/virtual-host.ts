import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionLink } from "../channel/link.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";

/** What this node's connections to one virtual host share. */
export class VirtualHost {
  readonly pendingWrites: ConnectionLink["pendingWrites"] = new Set();
  /**
   * A login waits for this. A client that comes back at once would otherwise meet its own exclusive queues and consumers,
   * or declare an auto-delete queue just before that goes.
   */
  clearedUp: Promise<void> = Promise.resolve();

  /** `ending` resolves when the consumers and exclusive queues of a lost connection are gone. */
  noteLoss(ending: Promise<void>): void {
    const bounded = Promise.race([ending, sleep(AMQP_LIMITS.clearUpMs, undefined, { ref: false })]);
    this.clearedUp = this.clearedUp.then(() => bounded);
  }
}
