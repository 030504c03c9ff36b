import type { Broker } from "../broker.ts";
import { dispatcherOf } from "../consume/dispatcher.ts";
import { streamWaitersOf } from "../engine/streams/waiters.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";

const WITH_PEERS_MS = 60;

/** Finds, for all of this node's long polls at once, what was published through other nodes. */
export const watchTask = (broker: Broker): UpkeepTask => ({
  name: "watch",
  everyMs: 250,
  async step(): Promise<boolean> {
    if (broker.presence.hasPeers) broker.upkeep.wake("watch", WITH_PEERS_MS);
    await Promise.all([dispatcherOf(broker).watch(), streamWaitersOf(broker).watch()]);
    return false;
  },
});
