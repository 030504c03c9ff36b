import { BUILT_IN_EXCHANGES, type QueueType } from "../../../contract/amqp.ts";
import { HOUR_MS } from "../../../contract/limits.ts";
import { readTopologyChanges } from "../../../db/amqp/topology.ts";
import type { Queryable } from "../../../db/session.ts";
import type { Exchange } from "../../../domain/amqp/exchange.ts";
import type { StreamQueue } from "../../../domain/amqp/queue.ts";
import { builtInExchange, type TopologyChange } from "../../../domain/amqp/topology.ts";
import { Router } from "./router.ts";

/** A deleted entry's row is kept this long, so that nodes which read only what has changed learn of it. */
export const DELETED_ENTRY_KEPT_MS = HOUR_MS;

/** A topic's exchanges, bindings and stream queues. It is brought up to date in place, since a copy would cost too much. */
export class Topology {
  readonly router = new Router();
  readonly streams = new Map<string, StreamQueue>();
  defaultQueueType: QueueType = "classic";
  private revision = 0;

  constructor() {
    for (const name of BUILT_IN_EXCHANGES.keys()) this.router.putExchange(builtInExchange(name) as Exchange);
  }

  /** Two reads may end in either order, so what is older than the newest change is passed over. */
  apply(changes: readonly TopologyChange[]): this {
    const known = this.revision;
    for (const change of changes) {
      if (change.revision <= known) continue;
      this.revision = Math.max(this.revision, change.revision);
      this.applyOne(change);
    }
    return this;
  }

  private applyOne({ kind, name, value }: TopologyChange): void {
    const { router, streams } = this;
    if (kind === "exchange" && value) router.putExchange(value);
    else if (kind === "exchange") router.removeExchange(name);
    else if (kind === "binding" && value) router.addBinding(value);
    else if (kind === "binding") router.removeBinding(name);
    else if (kind === "stream" && value) streams.set(name, value);
    else if (kind === "stream") streams.delete(name);
    else if (kind === "settings") this.defaultQueueType = value?.defaultQueueType ?? "classic";
  }
}

/** Shared by all topics that have only the built-in exchanges. It is never changed. */
export const NO_TOPOLOGY = new Topology();

/** `known` is what an earlier read gave, with the revision and the time of that read. */
export async function loadTopology(
  db: Queryable,
  topicId: number,
  now: number,
  known?: { topology: Topology; revision: number; readAt: number },
): Promise<Topology> {
  const recent = known && known.topology !== NO_TOPOLOGY && now - known.readAt < DELETED_ENTRY_KEPT_MS / 2;
  const changes = await readTopologyChanges(db, topicId, recent ? known.revision : null);
  if (recent) return known.topology.apply(changes);
  return changes.length > 0 ? new Topology().apply(changes) : NO_TOPOLOGY;
}
