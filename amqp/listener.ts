import { once } from "node:events";
import net, { type AddressInfo, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import type { Broker } from "../broker/broker.ts";
import { MINUTE_MS, SECOND_MS } from "../contract/limits.ts";
import { Refusal } from "../domain/amqp/refusal.ts";
import { Connection, type Door } from "./connection/connection.ts";
import { VirtualHost } from "./connection/virtual-host.ts";
import { AMQP_LIMITS } from "./socket/limits.ts";
import { NodeMemory } from "./socket/memory.ts";

/** One timer serves the heartbeats and deadlines of all connections. */
const TICK_MS = 250;
const DRAIN_MS = 10 * SECOND_MS;
/** After a restart every client connects at once. */
const BACKLOG = 4096;

export interface ListenOptions {
  host: string;
  port: number;
  /** In PEM. With them the port speaks only TLS. */
  tls?: { cert: Buffer; key: Buffer } | undefined;
}

/** The AMQP port of one node. */
export class AmqpListener implements Door {
  readonly broker: Broker;
  readonly memory = new NodeMemory();
  private readonly connections = new Set<Connection>();
  private readonly virtualHosts = new Map<string, VirtualHost>();
  private server: net.Server | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(broker: Broker) {
    this.broker = broker;
  }

  /** Resolves to the port. */
  async listen({ host, port, tls: credentials }: ListenOptions): Promise<number> {
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: MINUTE_MS };
    const accept = (socket: Socket): void => this.accept(socket);
    this.server = credentials
      ? tls
          .createServer({ ...options, ...credentials, handshakeTimeout: AMQP_LIMITS.handshakeMs }, accept)
          .on("tlsClientError", (_error, socket) => socket.destroy())
      : net.createServer(options, accept);
    // Sockets that have not finished their TLS handshake count only here.
    this.server.maxConnections = 2 * AMQP_LIMITS.connections;
    await once(this.server.listen({ host, port, backlog: BACKLOG }), "listening");
    this.server.on("error", (err) => this.broker.log.warn({ err }, "an AMQP connection could not be accepted"));
    this.timer = setInterval(() => this.tick(), TICK_MS).unref();
    return (this.server.address() as AddressInfo).port;
  }

  /** Stores and confirms what has arrived, releases what consumers hold, and tells every client to go. */
  async stop(): Promise<void> {
    this.server?.close();
    const refusal = new Refusal("CONNECTION_FORCED", "broker forced connection closure with reason 'shutdown'");
    for (const connection of this.connections) {
      if (connection.session) connection.close(refusal, undefined, false);
      else connection.drop();
    }
    const ended = Promise.all([...this.connections].map((connection) => connection.ended));
    await Promise.race([ended, sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(this.timer);
    for (const connection of this.connections) connection.drop();
  }

  virtualHost(topic: string): VirtualHost {
    const host = this.virtualHosts.get(topic) ?? new VirtualHost();
    this.virtualHosts.set(topic, host);
    return host;
  }

  /** Counts as a quarter of a second for heartbeats and deadlines, and sheds the connections that hold too much. */
  tick(): void {
    const heldBy = ({ transport, flow }: Connection): number => transport.unsentBytes + flow.memory.heldBytes;
    let [unsentBytes, heldBytes] = [0, 0];
    for (const connection of this.connections) {
      connection.tick(TICK_MS);
      unsentBytes += connection.transport.unsentBytes;
      heldBytes += heldBy(connection);
    }
    this.memory.unsentBytes = unsentBytes;
    if (heldBytes <= AMQP_LIMITS.heldBytes.node) return;
    const detail = "AMQP connections were dropped: they held too much in unfinished messages or in unread deliveries.";
    this.broker.troubles.report({ reason: "overloaded", detail });
    for (const connection of [...this.connections].sort((a, b) => heldBy(b) - heldBy(a))) {
      if (heldBytes <= AMQP_LIMITS.heldBytes.node) break;
      heldBytes -= heldBy(connection);
      connection.drop();
    }
  }

  /** At the limit, a socket that has not logged in makes way, so that silent ones cannot keep clients out. */
  private accept(socket: Socket): void {
    const connection = new Connection(socket, this);
    this.connections.add(connection);
    void connection.ended.then(() => this.connections.delete(connection));
    if (this.connections.size <= AMQP_LIMITS.connections) return;
    const stranger = [...this.connections].find(({ session }) => !session) ?? connection;
    this.connections.delete(stranger);
    stranger.drop();
    const detail = `This node has ${AMQP_LIMITS.connections} AMQP connections, which is the limit. Add a node.`;
    this.broker.troubles.report({ reason: "rate_limited", detail });
  }
}
