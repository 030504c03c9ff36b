import type { Socket } from "node:net";
import { AMQP_LIMITS } from "../socket/limits.ts";
import { ConnectionMemory, type NodeMemory } from "../socket/memory.ts";
import type { Transport } from "../socket/transport.ts";

/** With this much that the client has not read, it may ask for no more. */
const UNSENT_BYTES_THAT_STOP_READING = AMQP_LIMITS.heldBytes.connection / 2;

/** Stops reading a socket whose client sends more than can be stored, tells it when that lasts, and keeps the heartbeat. */
export class FlowControl {
  readonly memory: ConnectionMemory;
  /** 0 is none. */
  heartbeatMs = 0;
  wantsBlockedNotices = false;
  isBlocked = false;
  private readonly socket: Socket;
  private readonly transport: Transport;
  private readonly node: NodeMemory;
  private isPaused = false;
  private silentMs = 0;

  constructor(socket: Socket, transport: Transport, node: NodeMemory) {
    this.socket = socket;
    this.transport = transport;
    this.node = node;
    this.memory = new ConnectionMemory(node, () => this.isPaused && this.adjust());
  }

  /** Time is counted in ticks, so that a pause of this process does not look like a silent client. */
  get isClientSilent(): boolean {
    return this.heartbeatMs > 0 && this.silentMs > 2 * this.heartbeatMs;
  }

  afterRead(bytes: number): void {
    this.memory.noteRead(bytes);
    this.silentMs = 0;
    this.adjust();
  }

  adjust(): void {
    const mustPause = this.memory.isFull || this.transport.unsentBytes > UNSENT_BYTES_THAT_STOP_READING;
    if (mustPause === this.isPaused) return;
    this.isPaused = mustPause;
    if (mustPause) this.socket.pause();
    else this.socket.resume();
  }

  /** Returns why the connection has just become blocked, if it has. */
  tick(ms: number): string | undefined {
    const { memory, transport, heartbeatMs } = this;
    this.adjust();
    // Heartbeats that are not read because the node is behind are not the client's fault.
    this.silentMs = memory.isFull ? 0 : this.silentMs + ms;
    transport.idleMs += ms;
    if (heartbeatMs > 0 && transport.idleMs >= heartbeatMs / 2) transport.heartbeat();

    memory.stalledMs = memory.backlogBytes > 0 ? memory.stalledMs + ms : 0;
    const isStalled = memory.stalledMs >= AMQP_LIMITS.stalledMs;
    const isBlocked = isStalled || (this.node.isOverloaded && (this.isBlocked || memory.backlogBytes > 0));
    if (isBlocked === this.isBlocked) return undefined;
    this.isBlocked = isBlocked;
    const reason = isStalled
      ? "The database is not storing messages."
      : "Messages arrive faster than the database stores them.";
    if (this.wantsBlockedNotices)
      transport.send(0, isBlocked ? "connection.blocked" : "connection.unblocked", { reason });
    return isBlocked ? reason : undefined;
  }
}
