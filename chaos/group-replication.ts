import { randomUUID } from "node:crypto";
import { freePort } from "../test/support/free-port.ts";
import { type ScratchDatabase, startScratchDatabase } from "../test/support/scratch-database.ts";
import { administer, CREATE_ACCOUNT } from "./replication.ts";
import { until } from "./until.ts";

const JOIN_MS = 120_000;
const START = "START GROUP_REPLICATION USER = 'root', PASSWORD = ''";

/**
 * The settings of docs/replication.md, but for two that are left out to make things worse: without `super_read_only`
 * and `group_replication_start_on_boot`, a member that is restarted takes writes outside the group until it joins.
 */
function serverOptions(id: number, name: string, addresses: string[]): string[] {
  return [
    `--server-id=${id + 1}`,
    "--log-bin=binlog",
    "--relay-log=relay",
    "--gtid-mode=ON",
    "--enforce-gtid-consistency=ON",
    "--report-host=127.0.0.1",
    "--plugin-load-add=group_replication.so",
    `--group-replication-group-name=${name}`,
    `--group-replication-local-address=${addresses[id]}`,
    `--group-replication-group-seeds=${addresses.join(",")}`,
    "--group-replication-ip-allowlist=127.0.0.1/32",
    "--group-replication-start-on-boot=OFF",
    "--group-replication-member-expel-timeout=0",
    "--group-replication-unreachable-majority-timeout=5",
    "--group-replication-autorejoin-tries=2016",
  ];
}

/** Three MySQL servers in Group Replication. They elect their primary themselves. */
export class ReplicationGroup {
  readonly servers: ScratchDatabase[];

  private constructor(servers: ScratchDatabase[]) {
    this.servers = servers;
  }

  static async start(mysqld: string): Promise<ReplicationGroup> {
    const name = randomUUID();
    const addresses = await Promise.all([0, 1, 2].map(async () => `127.0.0.1:${await freePort()}`));
    const servers = await Promise.all(
      [0, 1, 2].map((id) => startScratchDatabase(serverOptions(id, name, addresses), mysqld)),
    );
    const group = new ReplicationGroup(servers);
    const [first, ...others] = servers as [ScratchDatabase, ...ScratchDatabase[]];
    const bootstrap = "SET GLOBAL group_replication_bootstrap_group";
    await administer(first, `${bootstrap} = ON; ${START}; ${bootstrap} = OFF`);
    for (const server of others) await group.join(server);
    await administer(first, CREATE_ACCOUNT);
    return group;
  }

  async primary(): Promise<ScratchDatabase> {
    for (const server of this.servers) if ((await stateOf(server)) === "ONLINE PRIMARY") return server;
    throw new Error("The group has no primary.");
  }

  /** For a server that is outside the group. */
  async join(server: ScratchDatabase): Promise<void> {
    await administer(server, START);
    await this.awaitSecondary(server);
  }

  async awaitSecondary(server: ScratchDatabase): Promise<void> {
    if (await until(async () => (await stateOf(server)) === "ONLINE SECONDARY", JOIN_MS, 500)) return;
    throw new Error(`A member did not join the group: it is ${await stateOf(server)}.`);
  }

  async remove(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.remove()));
  }
}

async function stateOf(server: ScratchDatabase): Promise<string> {
  const [member] = await administer(
    server,
    `SELECT CONCAT(member_state, ' ', member_role) AS state FROM performance_schema.replication_group_members
      WHERE member_id = @@server_uuid`,
  );
  return member?.state ?? "OFFLINE";
}
