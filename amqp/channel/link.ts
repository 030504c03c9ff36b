import type { ClientCaller } from "../../broker/queues/node/caller.ts";
import type { Queues } from "../../broker/queues/node/queues.ts";
import type { Refusal } from "../../domain/amqp/refusal.ts";
import type { ConnectionMemory } from "../socket/memory.ts";
import type { Transport } from "../socket/transport.ts";
import type { MethodName } from "../wire/methods.ts";

/** What a channel uses of its connection. */
export interface ConnectionLink {
  readonly queues: Queues;
  readonly caller: ClientCaller;
  readonly transport: Transport;
  readonly memory: ConnectionMemory;
  /** The writes that are under way on this node's channels of the same virtual host. */
  readonly pendingWrites: Set<{ isBehind: boolean; done(): Promise<void> }>;
  readonly wantsCancelNotices: boolean;
  readonly totals: { unacked: number; consumers: number };
  /** How many bytes of deliveries the client can be sent now. After 0, its channels are woken when there is room. */
  roomForDeliveries(): number;
  /** Reports an error, and gives the refusal that the client is told. */
  refusalFor(error: unknown): Refusal;
  close(refusal: Refusal, method?: MethodName): void;
}
