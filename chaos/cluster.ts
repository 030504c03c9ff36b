import { freePort } from "../test/support/free-port.ts";
import { type BrokerProcess, startBrokerProcess } from "../test/support/process.ts";
import type { ScratchDatabase } from "../test/support/scratch-database.ts";
import { type FaultyProxy, startProxy } from "./proxy.ts";
import { ACCOUNT } from "./replication.ts";

const SKEWED_CLOCK = new URL("skewed-clock.mjs", import.meta.url).href;

export interface ClusterDatabase {
  servers: ScratchDatabase[];
  remove(): Promise<void>;
}

/** Two broker processes that reach a replicated database through proxies, all on this machine. */
export class Cluster<Database extends ClusterDatabase> {
  readonly database: Database;
  readonly proxies: FaultyProxy[];
  readonly nodes: BrokerProcess[] = [];
  readonly amqpPorts: number[];
  private readonly ports: number[];
  private readonly everStarted: BrokerProcess[] = [];

  private constructor(database: Database, proxies: FaultyProxy[], ports: number[], amqpPorts: number[]) {
    this.database = database;
    this.proxies = proxies;
    this.ports = ports;
    this.amqpPorts = amqpPorts;
  }

  /** The nodes are told of the first `addresses` servers. */
  static async start<Database extends ClusterDatabase>(
    database: Database,
    addresses = database.servers.length,
  ): Promise<Cluster<Database>> {
    const proxies = await Promise.all(database.servers.slice(0, addresses).map(({ port }) => startProxy(port)));
    const cluster = new Cluster(
      database,
      proxies,
      [await freePort(), await freePort()],
      [await freePort(), await freePort()],
    );
    // At the same moment, and on a server that does not have the database yet.
    await Promise.all([cluster.startNode(0), cluster.startNode(1)]);
    return cluster;
  }

  async startNode(index: number, clockSkewMs = 0): Promise<void> {
    const hosts = this.proxies.map(({ port }) => `127.0.0.1:${port}`).join(",");
    const node = await startBrokerProcess({
      databaseUrl: `mysql://${ACCOUNT}@${hosts}/glassmq`,
      port: this.ports[index],
      env: { CLOCK_SKEW_MS: String(clockSkewMs), GLASSMQ_AMQP_PORT: String(this.amqpPorts[index]) },
      nodeArgs: clockSkewMs === 0 ? [] : ["--import", SKEWED_CLOCK],
    });
    this.nodes[index] = node;
    this.everStarted.push(node);
  }

  node(index: number): BrokerProcess {
    return this.nodes[index] as BrokerProcess;
  }

  /** Log lines that no fault excuses. */
  loggedErrors(): string[] {
    return this.everStarted.flatMap((node) => node.stderr().match(/^\{"level":"(error|fatal)".*/gm) ?? []);
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop("SIGKILL")));
    await Promise.all([...this.proxies.map((proxy) => proxy.close()), this.database.remove()]);
  }
}
