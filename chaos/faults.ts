import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "../contract/limits.ts";
import type { Cluster, ClusterDatabase } from "./cluster.ts";
import type { Random } from "./random.ts";
import { administer, type ReplicatedDatabase } from "./replication.ts";

export interface Scene<Database extends ClusterDatabase = ReplicatedDatabase> {
  cluster: Cluster<Database>;
  random: Random;
  /** Waits until these nodes, or both, serve publishes and acks, and records how long they took. */
  expectService(nodes?: number[]): Promise<void>;
  /** Waits until both nodes say that they are not ready, and records how quickly they then refuse a publish. */
  expectRefusal(): Promise<void>;
}

export const FAULTS = {
  async "kill-node"({ cluster, random, expectService }: Scene): Promise<void> {
    const victim = random(2);
    await cluster.node(victim).stop("SIGKILL");
    await expectService([1 - victim]);
    await cluster.startNode(victim);
    await expectService();
  },

  async "freeze-node"({ cluster, random, expectService }: Scene): Promise<void> {
    const victim = random(2);
    const { child } = cluster.node(victim);
    child.kill("SIGSTOP");
    // It stays frozen until the database has dropped its connections, and wakes with requests that are long answered.
    await Promise.all([expectService([1 - victim]), sleep(5000)]);
    child.kill("SIGCONT");
    await expectService();
  },

  async "kill-database"({ cluster, expectRefusal, expectService }: Scene): Promise<void> {
    await cluster.database.primary.kill();
    await expectRefusal();
    await cluster.database.primary.start();
    await cluster.database.openForWrites();
    await expectService();
  },

  async "cut-connections"({ cluster, random, expectService }: Scene): Promise<void> {
    for (let cuts = 0; cuts < 3; cuts++) {
      await sleep(random(800));
      for (const proxy of cluster.proxies) proxy.cut();
    }
    await expectService();
  },

  async "half-open-connections"({ cluster, expectRefusal, expectService }: Scene): Promise<void> {
    for (const proxy of cluster.proxies) {
      proxy.swallowNew(true);
      proxy.halfOpen();
    }
    await expectRefusal();
    for (const proxy of cluster.proxies) proxy.swallowNew(false);
    await expectService();
  },

  async "skew-clock"({ cluster, random, expectService }: Scene): Promise<void> {
    // The node keeps its wrong clock through the faults that follow.
    const victim = random(2);
    await cluster.node(victim).stop();
    await cluster.startNode(victim, (random(2) === 0 ? 10 : -10) * MINUTE_MS);
    await expectService();
  },

  async "refuse-writes"({ cluster, expectRefusal, expectService }: Scene): Promise<void> {
    await administer(cluster.database.primary, "SET GLOBAL read_only = ON");
    await expectRefusal();
    await cluster.database.openForWrites();
    await expectService();
  },

  async "promote-replica"({ cluster, expectRefusal, expectService }: Scene): Promise<void> {
    const former = cluster.database.primary;
    await former.kill();
    await expectRefusal();
    await cluster.database.promote();
    await expectService();
    // It comes back first in the nodes' list of hosts, read-only and out of date.
    await former.start();
    await expectService();
  },
};

export const SWITCHOVER_FAULTS = {
  /** The former primary stays up, and so do the nodes' connections to it. */
  async "move-address"({ cluster, expectRefusal, expectService }: Scene): Promise<void> {
    await administer(cluster.database.primary, "SET GLOBAL read_only = ON");
    await expectRefusal();
    await cluster.database.promote();
    cluster.proxies[0]?.moveTo(cluster.database.primary.port);
    await expectService();
  },
};
