import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type Connection, DEFAULT_TOPIC } from "../../../contract/amqp.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { Problem } from "../../../contract/problem.ts";
import { isoTime, Name } from "../../../contract/values.ts";
import { type ConnectionRow, readConnectionDescriptions, saveConnections } from "../../../db/amqp/nodes.ts";
import { readTopicStamps } from "../../../db/queue/revisions.ts";
import { Refusal } from "../../../domain/amqp/refusal.ts";
import { type Actor, coversTopic, holds } from "../../access/actor.ts";
import type { QueueContext } from "../../engine/engine.ts";
import { NODE_SILENCE_MS } from "../../ground/presence.ts";
import { type ClientCaller, type ClientFacts, DECLARING_RIGHTS } from "./caller.ts";
import type { Registration } from "./registration.ts";

const LONGEST_LABEL = 60;

export type ConnectionActivity = Pick<Connection, "channels" | "unacked" | "blocked" | "consumers">;

/** What the broker may ask of a connection's door. */
export interface ConnectionHandle {
  describe(): ConnectionActivity;
  close(refusal: Refusal): void;
}

function topicOf(virtualHost: string): string {
  // Some clients read a URL that ends in a slash as the virtual host without a name.
  if (virtualHost === "/" || virtualHost === "") return DEFAULT_TOPIC;
  if (Name.safeParse(virtualHost).success) return virtualHost;
  const rule = `1 to ${LIMITS.nameLength} letters, digits or _ - . : that start with a letter or digit`;
  throw new Refusal(
    "NOT_ALLOWED",
    `vhost ${virtualHost.slice(0, 60)} not found; a virtual host is / or the name of a topic: ${rule}`,
  );
}

/** The AMQP connections of this node. It shares them with the others through the database. */
export class Connections {
  private readonly queue: QueueContext;
  private readonly registration: Registration;
  private readonly node = `${hostname()} (${process.pid})`;
  private readonly open = new Map<ClientCaller, ConnectionHandle>();
  /** What the database has of each, by id. */
  private readonly saved = new Map<string, string>();
  /** Those that wait for their first row. They share one write. */
  private unsaved: { callers: Set<ClientCaller>; written: Promise<void> } | undefined;
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(queue: QueueContext, registration: Registration) {
    this.queue = queue;
    this.registration = registration;
  }

  /** Checks that the actor may use the virtual host, and creates its topic as a publish would. */
  async admit(actor: Actor, virtualHost: string, facts: ClientFacts): Promise<ClientCaller> {
    const { engine, options, clock } = this.queue;
    const name = topicOf(virtualHost);
    if (!coversTopic(actor, name)) {
      throw new Refusal(
        "NOT_ALLOWED",
        `access to vhost '${virtualHost}' refused; the token does not cover the topic "${name}"`,
      );
    }
    const mayCreate =
      (options.autoCreate || name === DEFAULT_TOPIC) && DECLARING_RIGHTS.some((right) => holds(actor, right));
    const topic = await engine.catalog
      .reload(name)
      .then((found) => found ?? engine.catalog.topic(name, mayCreate))
      .catch((error: unknown) => {
        if (!(error instanceof Problem) || error.status >= 500) throw error;
        throw new Refusal("NOT_ALLOWED", `vhost ${virtualHost} not found; ${error.message}`);
      });
    const label = (facts.name || facts.user || actor.name).slice(0, LONGEST_LABEL).toWellFormed();
    const ids = { id: randomUUID(), nodeId: await this.registration.ensure(), topicId: topic.id };
    const connection = {
      ...facts,
      ...ids,
      consumer: `${label} (${facts.address})`,
      connectedAt: clock.now(),
      mayHold: false,
    };
    return { actor, topic: name, connection };
  }

  add(caller: ClientCaller, handle: ConnectionHandle): void {
    this.open.set(caller, handle);
  }

  delete(caller: ClientCaller): void {
    this.open.delete(caller);
  }

  /** Those of other nodes are up to a few seconds old. */
  async list(topic: string): Promise<Connection[]> {
    const { db, clock } = this.queue;
    const others = await readConnectionDescriptions(
      db,
      topic,
      this.registration.id ?? "",
      clock.now() - NODE_SILENCE_MS,
    );
    const own = [...this.open].filter(([caller]) => caller.topic === topic).map((entry) => this.describe(...entry));
    return [...own, ...others.map((description) => JSON.parse(description) as Connection)];
  }

  save(): Promise<void> {
    return this.afterLastWrite(() => {
      const openIds = new Set([...this.open.keys()].map(({ connection }) => connection.id));
      const closedIds = [...this.saved.keys()].filter((id) => !openIds.has(id));
      return this.write([...this.open.keys()], closedIds);
    });
  }

  /** Call it before a connection gets a delivery. If this node is lost, the others find its leases by these rows. */
  async ensureSaved(caller: ClientCaller): Promise<void> {
    if (this.saved.has(caller.connection.id)) return;
    if (!this.unsaved) {
      const callers = new Set<ClientCaller>();
      const written = this.afterLastWrite(() => {
        this.unsaved = undefined;
        return this.write([...callers], []);
      });
      this.unsaved = { callers, written };
    }
    this.unsaved.callers.add(caller);
    await this.unsaved.written;
  }

  /** Reads the topics that other nodes have changed, and closes connections whose topic or registration is gone. */
  async follow(): Promise<void> {
    const { db, engine } = this.queue;
    await this.registration.touch();
    const callers = [...this.open];
    const topics = new Map(callers.map(([{ topic, connection }]) => [connection.topicId, topic]));
    const stamps = new Map((await readTopicStamps(db, [...topics.keys()])).map(({ id, revision }) => [id, revision]));
    const liveIds = new Set<number | undefined>();
    for (const [id, name] of topics) {
      const known = engine.catalog.peek(name);
      liveIds.add(known?.id === id && known.revision === stamps.get(id) ? id : (await engine.catalog.reload(name))?.id);
    }
    for (const [{ topic, connection }, handle] of callers) {
      const isGivenUp = connection.nodeId !== this.registration.id;
      if (!isGivenUp && liveIds.has(connection.topicId)) continue;
      const cause = isGivenUp
        ? "this node was out of touch with the database for too long"
        : `vhost '${topic}' is deleted`;
      handle.close(new Refusal("CONNECTION_FORCED", `${cause}; connect again`));
    }
  }

  private afterLastWrite(write: () => Promise<void>): Promise<void> {
    const written = this.lastWrite.then(write, write);
    this.lastWrite = written;
    return written;
  }

  private async write(callers: readonly ClientCaller[], closedIds: readonly string[]): Promise<void> {
    const { id: nodeId } = this.registration;
    if (nodeId === undefined) return;
    const changed = callers.flatMap((caller): ConnectionRow[] => {
      const { id, consumer } = caller.connection;
      const handle = this.open.get(caller);
      const description = handle && JSON.stringify(this.describe(caller, handle));
      return description && description !== this.saved.get(id)
        ? [{ id, topic: caller.topic, consumer, description }]
        : [];
    });
    await saveConnections(this.queue.db, nodeId, changed, closedIds);
    for (const { id, description } of changed) this.saved.set(id, description);
    for (const id of closedIds) this.saved.delete(id);
  }

  private describe({ actor, connection }: ClientCaller, handle: ConnectionHandle): Connection {
    const { id, name, user, library, version, address, tls, consumer, connectedAt } = connection;
    const facts = { id, name, user, library, version, address, tls, consumer };
    return { ...facts, actor: actor.name, node: this.node, connectedAt: isoTime(connectedAt), ...handle.describe() };
  }
}
