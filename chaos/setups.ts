import { provideMysql } from "../scripts/conda.ts";
import { provideDatabaseProgram } from "../server/database/program.ts";
import { Cluster, type ClusterDatabase } from "./cluster.ts";
import { FAULTS, type Scene, SWITCHOVER_FAULTS } from "./faults.ts";
import { GROUP_FAULTS } from "./group-faults.ts";
import { ReplicationGroup } from "./group-replication.ts";
import { ReplicatedDatabase } from "./replication.ts";

/** One way to run the database, and the faults that it must survive. */
export interface Setup<Database extends ClusterDatabase = ClusterDatabase> {
  title: string;
  /** The longest gap in service that a fault may cause. */
  recoveryMs: number;
  faults: { [name: string]: (scene: Scene<Database>) => Promise<void> };
  /** A fault that uses up the replica. It is inflicted once, and last, so that the others meet replication. */
  last?: string;
  start(): Promise<Cluster<Database>>;
}

export const PAIR: Setup<ReplicatedDatabase> = {
  title: "a primary and a semi-synchronous replica",
  recoveryMs: 5000,
  faults: FAULTS,
  last: "promote-replica",
  start: async () => Cluster.start(await ReplicatedDatabase.start()),
};

export const ONE_ADDRESS: Setup<ReplicatedDatabase> = {
  title: "a primary and its replica behind one address",
  recoveryMs: 5000,
  faults: SWITCHOVER_FAULTS,
  last: "move-address",
  start: async () => Cluster.start(await ReplicatedDatabase.start(), 1),
};

export const GROUP: Setup<ReplicationGroup> = {
  title: "three members of MySQL Group Replication",
  recoveryMs: 10_000,
  faults: GROUP_FAULTS,
  async start(): Promise<Cluster<ReplicationGroup>> {
    const usual = await provideDatabaseProgram();
    return Cluster.start(await ReplicationGroup.start(usual.flavour === "MySQL" ? usual.file : provideMysql()));
  },
};
