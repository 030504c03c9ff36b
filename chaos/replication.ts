import mysql, { type RowDataPacket } from "mysql2/promise";
import type { DatabaseProgram } from "../server/database/program.ts";
import { type ScratchDatabase, startScratchDatabase } from "../test/support/scratch-database.ts";
import { until } from "./until.ts";

/** The account that the nodes use. Unlike root, it is bound by `read_only`. */
export const ACCOUNT = "glassmq:chaos";
export const CREATE_ACCOUNT =
  "CREATE USER glassmq@localhost IDENTIFIED BY 'chaos'; GRANT ALL ON glassmq.* TO glassmq@localhost";

/** The longest that both servers accept. A primary must never give up waiting for its replica. */
const FOREVER_MS = 4_294_967_295;

/** The settings of docs/replication.md. */
function serverOptions(id: number, { flavour }: DatabaseProgram): string[] {
  const common = [`--server-id=${id}`, "--log-bin=binlog", "--relay-log=relay", "--read-only=ON"];
  if (flavour === "MariaDB") {
    const wait = ["--rpl-semi-sync-master-wait-point=AFTER_SYNC", `--rpl-semi-sync-master-timeout=${FOREVER_MS}`];
    return [...common, "--log-slave-updates=ON", "--gtid-strict-mode=ON", ...wait];
  }
  const plugins = ["--plugin-load-add=semisync_source.so", "--plugin-load-add=semisync_replica.so"];
  const gtids = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"];
  return [...common, ...plugins, ...gtids, `--rpl-semi-sync-source-timeout=${FOREVER_MS}`];
}

export async function administer(server: ScratchDatabase, statements: string): Promise<RowDataPacket[]> {
  const connection = await mysql.createConnection({ uri: server.url, multipleStatements: true });
  const [rows] = await connection.query<RowDataPacket[]>(statements).finally(() => connection.end());
  return rows;
}

/** A primary and its semi-synchronous replica, and what an operator or a failover tool does with them. */
export class ReplicatedDatabase {
  readonly servers: [ScratchDatabase, ScratchDatabase];
  primary: ScratchDatabase;
  private replica: ScratchDatabase | undefined;

  private constructor(servers: [ScratchDatabase, ScratchDatabase]) {
    this.servers = servers;
    [this.primary, this.replica] = servers;
  }

  static async start(): Promise<ReplicatedDatabase> {
    const start = (id: number): Promise<ScratchDatabase> =>
      startScratchDatabase((program) => serverOptions(id, program));
    const [primary, replica] = await Promise.all([start(1), start(2)]);
    const pair = new ReplicatedDatabase([primary, replica]);
    const follow = pair.isMariaDb
      ? `SET GLOBAL rpl_semi_sync_slave_enabled = ON;
         CHANGE MASTER TO master_host = '127.0.0.1', master_port = ${primary.port}, master_user = 'root',
           master_use_gtid = slave_pos, master_connect_retry = 1`
      : `SET GLOBAL rpl_semi_sync_replica_enabled = ON;
         CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1', source_port = ${primary.port}, source_user = 'root',
           source_auto_position = 1, source_connect_retry = 1, source_retry_count = 1000`;
    await administer(replica, `${follow}; START REPLICA`);
    await pair.openForWrites();
    await administer(primary, CREATE_ACCOUNT);
    return pair;
  }

  /** Every server starts read-only, so that a former primary cannot come back as a second one. */
  async openForWrites(): Promise<void> {
    const waitForReplica = `rpl_semi_sync_${this.isMariaDb ? "master" : "source"}_enabled`;
    await administer(
      this.primary,
      `SET GLOBAL ${waitForReplica} = ${this.replica ? "ON" : "OFF"}, GLOBAL read_only = OFF`,
    );
  }

  /** Makes the replica the primary, once it has applied all that it received. The old primary must be down or read-only. */
  async promote(): Promise<void> {
    const { replica } = this;
    if (replica === undefined) throw new Error("There is no replica left to promote.");
    const applied = async (): Promise<boolean> => {
      const [status] = await administer(replica, "SHOW REPLICA STATUS");
      return /has read all relay log/.test(status?.Slave_SQL_Running_State ?? status?.Replica_SQL_Running_State);
    };
    if (!(await until(applied, 60_000))) throw new Error("The replica did not apply its relay log.");
    await administer(replica, "STOP REPLICA; RESET REPLICA ALL");
    this.primary = replica;
    this.replica = undefined;
    await this.openForWrites();
  }

  async remove(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.remove()));
  }

  private get isMariaDb(): boolean {
    return this.primary.program.flavour === "MariaDB";
  }
}
