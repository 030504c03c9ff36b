import type { Scene } from "./faults.ts";
import type { ReplicationGroup } from "./group-replication.ts";

type GroupScene = Scene<ReplicationGroup>;

/** Watches the service for as long as the work takes. */
async function expectServiceDuring({ expectService }: GroupScene, work: Promise<void>): Promise<void> {
  let done = false;
  const watching = async (): Promise<void> => {
    while (!done) await expectService();
  };
  await Promise.all([
    watching(),
    work.finally(() => {
      done = true;
    }),
  ]);
}

/** Nobody promotes a member here, so each gap includes the group's election. */
export const GROUP_FAULTS = {
  async "kill-group-primary"(scene: GroupScene): Promise<void> {
    const { database } = scene.cluster;
    const former = await database.primary();
    await former.kill();
    await scene.expectService();
    // It comes back writable, out of date and outside the group.
    await expectServiceDuring(scene, former.start());
    // A node that starts now knows nothing of the past, and must still tell the two writable servers apart.
    const restarted = scene.random(2);
    await scene.cluster.node(restarted).stop();
    await scene.cluster.startNode(restarted);
    await scene.expectService();
    await expectServiceDuring(scene, database.join(former));
  },

  async "freeze-group-primary"(scene: GroupScene): Promise<void> {
    const { database } = scene.cluster;
    const former = await database.primary();
    process.kill(former.pid(), "SIGSTOP");
    await scene.expectService();
    // It wakes believing that it is still the primary, learns that it was expelled, and joins again by itself.
    process.kill(former.pid(), "SIGCONT");
    await expectServiceDuring(scene, database.awaitSecondary(former));
  },
};
