import { LRUCache } from "lru-cache";
import { Problem } from "../../contract/problem.ts";
import { readGroupsById } from "../../db/queue/catalog.ts";
import { readAbandonedGroupIds, type Sighting, saveActivity, saveSightings } from "../../db/queue/gates.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";
import type { PullTerms } from "../consume/claim.ts";
import { dispatcherOf } from "../consume/dispatcher.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { perBroker } from "../per-broker.ts";
import { changeTopic } from "../topics/change.ts";
import { markGroupsDeleted } from "../topics/delete.ts";

const SIGHTING_EVERY_MS = 5000;
const MOST_SIGHTINGS = 5000;
/** Time for other nodes to report the pulls that they have seen. */
const PEER_REPORT_MS = 2000;

/** Who has been pulling, gathered in memory so that a pull costs no write for it. */
class Attendance {
  private readonly broker: Broker;
  private readonly reportedAt = new LRUCache<string, number>({ max: 20_000 });
  private sightings: Sighting[] = [];
  private activeAt = new Map<number, number>();

  constructor(broker: Broker) {
    this.broker = broker;
  }

  noteActivity({ id, settings }: StoredGroup): void {
    if (settings.expiresAfterMs !== null) this.activeAt.set(id, this.broker.clock.now());
  }

  notePull(group: StoredGroup, { consumer, version }: PullTerms): void {
    this.noteActivity(group);
    const seenAt = this.broker.clock.now();
    const key = `${group.id}:${consumer}:${version}`;
    if (seenAt - (this.reportedAt.get(key) ?? 0) < SIGHTING_EVERY_MS || this.sightings.length >= MOST_SIGHTINGS) return;
    this.reportedAt.set(key, seenAt);
    this.sightings.push({ groupId: group.id, name: consumer ?? "", version, seenAt });
  }

  async report(): Promise<void> {
    for (const { group, pulls } of dispatcherOf(this.broker).lines.values())
      for (const { terms } of pulls) this.notePull(group, terms);
    const { sightings, activeAt } = this;
    this.sightings = [];
    this.activeAt = new Map();
    try {
      if (activeAt.size > 0) await saveActivity(this.broker.db, activeAt);
    } catch (error) {
      // Otherwise an outage would count as time without pulls.
      for (const id of activeAt.keys()) this.activeAt.set(id, this.broker.clock.now());
      throw error;
    }
    if (sightings.length > 0) await saveSightings(this.broker.db, sightings);
  }
}

export const attendanceOf: (broker: Broker) => Attendance = perBroker((broker) => new Attendance(broker));

async function expireGroup(broker: Broker, group: StoredGroup, at: number): Promise<void> {
  try {
    await changeTopic(broker, { id: group.topicId, name: group.topicName }, async (tx) => {
      if ((await readAbandonedGroupIds(tx, at)).includes(group.id))
        await markGroupsDeleted(tx, [group], broker.clock.now());
    });
  } catch (error) {
    if (!(error instanceof Problem && error.code === "topic_not_found")) throw error;
  }
}

/** Reports who pulls, and deletes the groups with `expiresAfterMs` that nobody does. */
export const attendanceTask = (broker: Broker): UpkeepTask => ({
  name: "attendance",
  everyMs: 500,
  async step(): Promise<boolean> {
    const at = broker.clock.now() - (broker.presence.hasPeers ? PEER_REPORT_MS : 0);
    await attendanceOf(broker).report();
    const ids = await readAbandonedGroupIds(broker.db, at);
    if (ids.length > 0) for (const group of await readGroupsById(broker.db, ids)) await expireGroup(broker, group, at);
    return false;
  },
});
