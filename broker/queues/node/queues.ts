import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../../contract/problem.ts";
import { deleteAmqpNode } from "../../../db/amqp/nodes.ts";
import { withoutParameters } from "../../../db/errors.ts";
import type { QueueContext } from "../../engine/engine.ts";
import type { Ground } from "../../ground/ground.ts";
import type { Troubles } from "../../ground/troubles.ts";
import type { ClientCaller } from "./caller.ts";
import { TopologyChanges } from "./changes.ts";
import { Connections } from "./connections.ts";
import { LocalConsumers } from "./consumers.ts";
import { DropCounter } from "./drops.ts";
import { endHoldings } from "./holdings.ts";
import { HeldLeases } from "./leases.ts";
import { Registration } from "./registration.ts";

const RETRY_MS = 250;
const ACK_ROUND_MS = 20;

/** What the verbs of AMQP queues are handed: the engine, and what this node keeps for its clients. */
export class Queues implements QueueContext {
  readonly options: Ground["options"];
  readonly log: Ground["log"];
  readonly db: Ground["db"];
  readonly clock: Ground["clock"];
  readonly presence: Ground["presence"];
  readonly upkeep: Ground["upkeep"];
  readonly troubles: Troubles;
  readonly engine: QueueContext["engine"];
  readonly changes: TopologyChanges;
  readonly leases: HeldLeases;
  readonly consumers: LocalConsumers;
  readonly registration: Registration;
  readonly connections: Connections;
  readonly drops: DropCounter;
  private isStopping = false;
  private ackRound: Promise<void> | undefined;

  constructor(queue: QueueContext & { troubles: Troubles }) {
    this.options = queue.options;
    this.log = queue.log;
    this.db = queue.db;
    this.clock = queue.clock;
    this.presence = queue.presence;
    this.upkeep = queue.upkeep;
    this.troubles = queue.troubles;
    this.engine = queue.engine;
    this.changes = new TopologyChanges(queue.engine.catalog);
    this.leases = new HeldLeases(queue);
    this.consumers = new LocalConsumers(queue);
    this.registration = new Registration(queue);
    this.connections = new Connections(queue, this.registration);
    this.drops = new DropCounter(queue);
  }

  /**
   * AMQP has no way to say "try again" to a publish or an ack, so the node itself tries until the database is back.
   * Work that must not be done twice is not repeated after a commit that may have taken effect.
   */
  async persist<Result>(topic: string, work: () => Promise<Result>, isRepeatable = true): Promise<Result> {
    for (;;) {
      try {
        return await work();
      } catch (thrown) {
        const error = withoutParameters(thrown);
        if (!(error instanceof Problem) || error.status !== 503 || this.isStopping) throw error;
        this.troubles.refuse(error, topic);
        if (error.extensions.mayHaveCommitted && !isRepeatable) throw error;
      }
      await sleep(RETRY_MS);
    }
  }

  /** Resolves for all channels at once, so that their acks share a transaction. */
  nextAckRound(): Promise<void> {
    this.ackRound ??= sleep(ACK_ROUND_MS).then(() => {
      this.ackRound = undefined;
    });
    return this.ackRound;
  }

  /** Deletes a connection's exclusive queues. Its channels must be closed. */
  async disconnect(caller: ClientCaller): Promise<void> {
    const { id: connectionId, nodeId, mayHold } = caller.connection;
    this.connections.delete(caller);
    if (mayHold) await this.persist(caller.topic, () => endHoldings(this, { nodeId, connectionId }));
  }

  /** If this fails, another node or the next start clears up. */
  async stop(): Promise<void> {
    this.isStopping = true;
    const { id: nodeId } = this.registration;
    await this.drops.save();
    if (nodeId === undefined) return;
    await endHoldings(this, { nodeId });
    await deleteAmqpNode(this.db, nodeId);
  }
}
