import { readFileSync } from "node:fs";
import { GlassMQ } from "../../client/index.ts";
import { freePort } from "../../test/support/free-port.ts";
import { type BrokerProcess, startBrokerProcess } from "../../test/support/process.ts";
import { times } from "../loops.ts";
import { fieldsOf } from "../message.ts";
import type { Open, System } from "../system.ts";
import { overAmqp } from "./amqp.ts";
import { REFRESH_MS, refreshPage, renderPage } from "./console-page.ts";
import { type Address, Api, GROUP, overHttp } from "./http.ts";
import { ANSWERS_LIVE_MEMORY, liveMemoryMb } from "./live-memory.ts";
import { type BenchDatabase, readNumber, startDatabase } from "./mariadb.ts";

export interface BrokerSettings {
  console: boolean;
  /** A folder for the broker's CPU profiles. */
  profile?: string;
  /** Another build of the command. */
  cli?: string;
}

interface Node {
  process: BrokerProcess;
  amqpPort: number;
}

async function serve(
  database: BenchDatabase,
  { console, profile, cli }: BrokerSettings,
  replaced?: Node,
): Promise<Node> {
  const profiling = profile === undefined ? [] : ["--cpu-prof", `--cpu-prof-dir=${profile}`];
  const amqpPort = replaced?.amqpPort ?? (await freePort());
  const env = { GLASSMQ_AMQP_PORT: cli ? undefined : String(amqpPort) };
  const process = await startBrokerProcess({
    databaseUrl: database.url,
    console,
    port: replaced?.process.port,
    nodeArgs: [...ANSWERS_LIVE_MEMORY, ...profiling],
    cli,
    env,
  });
  if (console) await renderPage(process);
  return { process, amqpPort };
}

/** `glassmq serve` as it ships, in its own process, on its own database server. */
export class Glass implements System {
  readonly version: string;
  readonly database: BenchDatabase;
  readonly api: Api;
  readonly address: Address;
  readonly open: Open;
  readonly openAmqp: Open;
  private readonly settings: BrokerSettings;
  private readonly others: Node[] = [];
  private node: Node;

  private constructor(database: BenchDatabase, node: Node, settings: BrokerSettings) {
    const { url, token } = node.process;
    this.version = `GlassMQ on ${database.version}`;
    this.database = database;
    this.node = node;
    this.settings = settings;
    this.address = { url, token };
    this.api = new Api(this.address);
    this.open = this.watched(overHttp(this.address, { acksApart: settings.cli !== undefined }));
    this.openAmqp = this.watched(overAmqp(`amqp://bench:${token}@127.0.0.1:${node.amqpPort}`));
  }

  static async start(settings: BrokerSettings): Promise<Glass> {
    const database = await startDatabase();
    try {
      return new Glass(database, await serve(database, settings), settings);
    } catch (error) {
      await database.stop();
      throw error;
    }
  }

  get pid(): number {
    return this.node.process.pid;
  }

  /** The same work, while a console page is open and refreshes itself. */
  watched(open: Open): Open {
    if (!this.settings.console) return open;
    return async (trial) => {
      const connection = await open(trial);
      const refresh = (): Promise<void> => refreshPage(this.address).catch(trial.fail);
      let refreshing = refresh();
      const timer = setInterval(() => {
        refreshing = refresh();
      }, REFRESH_MS);
      return {
        ...connection,
        close(): Promise<unknown> {
          clearInterval(timer);
          return Promise.all([connection.close(), refreshing]);
        },
      };
    };
  }

  /** Starts another node on the same database. */
  async addNode(): Promise<Address> {
    const node = await serve(this.database, this.settings);
    this.others.push(node);
    return node.process;
  }

  /** Runs something with the broker stopped, such as writes that go around it. */
  async offline(work: () => Promise<unknown>): Promise<void> {
    this.api.close();
    await this.node.process.stop();
    await work();
    this.node = await serve(this.database, this.settings, this.node);
  }

  /** Resident megabytes, now or at their peak. Linux only; NaN elsewhere. */
  memoryMb(field: "VmRSS" | "VmHWM"): number {
    if (process.platform !== "linux") return Number.NaN;
    const status = readFileSync(`/proc/${this.pid}/status`, "utf8");
    return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
  }

  liveMemoryMb(): Promise<number> {
    return liveMemoryMb(this.node.process.child);
  }

  /** The size of the table files. They never shrink, so a steady size means that space is being reused. */
  diskBytes(): Promise<number> {
    const { pool, version } = this.database;
    const table = /mariadb/i.test(version) ? "innodb_sys_tablespaces" : "innodb_tablespaces";
    return readNumber(pool, `SELECT SUM(file_size) FROM information_schema.${table} WHERE name LIKE 'bench/%'`);
  }

  async stop(): Promise<void> {
    this.api.close();
    await Promise.all([this.node, ...this.others].map(({ process }) => process.stop()));
    await this.database.stop();
  }
}

/**
 * One client with its default settings, for the producers and the consumers. It does not say when an ack is answered, so
 * a message counts once it is handled. Closing would be too late: that waits for an empty pull.
 */
export function throughClient(address: Address): Open {
  return async (trial) => {
    const client = new GlassMQ(address);
    const subscriptions = await Promise.all(
      times(trial.consumers, () =>
        client.subscribe<string>({ topic: trial.name, group: GROUP }, ({ data }) => {
          trial.acked(1);
          return trial.handle([data]);
        }),
      ),
    );
    return {
      publish: ([body = ""]: string[]): Promise<unknown> => client.publish(trial.name, fieldsOf(body)),
      async close(): Promise<void> {
        await client.close();
        if (subscriptions.some(({ counts }) => counts.failed > 0)) trial.fail(new Error("A handler failed"));
      },
    };
  };
}
