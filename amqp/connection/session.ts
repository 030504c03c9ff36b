import type { ClientCaller } from "../../broker/queues/node/caller.ts";
import type { ConnectionActivity } from "../../broker/queues/node/connections.ts";
import type { Queues } from "../../broker/queues/node/queues.ts";
import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { Channel } from "../channel/channel.ts";
import type { ConnectionLink } from "../channel/link.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { ConnectionMemory, NodeMemory } from "../socket/memory.ts";
import type { Transport } from "../socket/transport.ts";

/** What a consumer may be sent at a time while the node's other clients are slow to read. */
const CONGESTED_ROOM_BYTES = 64 * 1024;

type Parts = Omit<ConnectionLink, "totals" | "roomForDeliveries"> & { node: NodeMemory; channelMax: number };

/** A connection that has logged in: its channels, and what they share. */
export class Session implements ConnectionLink {
  readonly queues: Queues;
  readonly caller: ClientCaller;
  readonly transport: Transport;
  readonly memory: ConnectionMemory;
  readonly pendingWrites: ConnectionLink["pendingWrites"];
  readonly wantsCancelNotices: boolean;
  readonly refusalFor: ConnectionLink["refusalFor"];
  readonly close: ConnectionLink["close"];
  readonly totals = { unacked: 0, consumers: 0 };
  private readonly node: NodeMemory;
  private readonly channelMax: number;
  private readonly channels = new Map<number, Channel>();
  private awaitsRoom = false;

  constructor(parts: Parts) {
    this.queues = parts.queues;
    this.caller = parts.caller;
    this.transport = parts.transport;
    this.memory = parts.memory;
    this.pendingWrites = parts.pendingWrites;
    this.wantsCancelNotices = parts.wantsCancelNotices;
    this.refusalFor = parts.refusalFor;
    this.close = parts.close;
    this.node = parts.node;
    this.channelMax = parts.channelMax;
  }

  onFrame(type: number, id: number, payload: ByteReader): void {
    (this.channels.get(id) ?? this.addChannel(id)).onFrame(type, payload);
  }

  roomForDeliveries(): number {
    const { unsentBytes } = this.transport;
    const room = (this.node.isCongested ? CONGESTED_ROOM_BYTES : AMQP_LIMITS.unsentBytes.connection) - unsentBytes;
    const isFull = room <= 0 || this.totals.unacked >= AMQP_LIMITS.unackedPerConnection;
    this.awaitsRoom ||= isFull;
    return isFull ? 0 : room;
  }

  /** Call it when there may be room for deliveries again. */
  offerRoom(): void {
    if (!this.awaitsRoom || this.roomForDeliveries() === 0) return;
    this.awaitsRoom = false;
    for (const { open } of this.channels.values()) open?.consumers.wake();
  }

  describe(): Omit<ConnectionActivity, "blocked"> {
    const channels = [...this.channels.values()].flatMap(({ open }) => open ?? []);
    const unacked = channels.reduce((sum, { unacked: { size } }) => sum + size, 0);
    return { channels: channels.length, unacked, consumers: channels.flatMap(({ consumers }) => consumers.describe()) };
  }

  /** `lost` fails what was unacknowledged; otherwise it is released. */
  async end(lost: boolean): Promise<void> {
    await Promise.all([...this.channels.values()].map((channel) => channel.end(lost)));
    await this.queues.disconnect(this.caller);
  }

  private addChannel(id: number): Channel {
    const { channels, channelMax } = this;
    if (channels.size >= channelMax) {
      const detail = `number of channels opened (${channels.size}) has reached the negotiated channel_max (${channelMax})`;
      throw new Refusal("NOT_ALLOWED", detail);
    }
    const channel = new Channel(this, id, () => channels.delete(id));
    channels.set(id, channel);
    return channel;
  }
}
