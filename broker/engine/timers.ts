import type { Database } from "../../db/database.ts";
import { isLockRefused } from "../../db/errors.ts";
import { wakeAt } from "../../db/queue/delivery-rows.ts";
import { lockExpiredLeases, lockWoken, readNextTimers, type WhichGroups } from "../../db/queue/timers.ts";
import type { Lease } from "../../domain/lease.ts";
import type { Clock } from "../ground/clock.ts";
import type { Upkeep, UpkeepTask } from "../ground/upkeep.ts";
import type { ConsumerLog } from "./consumer-log.ts";
import type { Committed } from "./deliveries/committed.ts";
import { dieWaiting, hasExpired } from "./deliveries/death.ts";
import { failLostLeases } from "./deliveries/lost-leases.ts";
import type { Transition } from "./deliveries/transition.ts";
import type { Transactor } from "./transact.ts";

const DELIVERIES_PER_STEP = 500;
const LEASES_PER_STEP = 100;
/** A waiting pull takes a due delivery as it is. Coming a little later leaves it that chance, and saves a write. */
const HOLD_BACK_MS = 20;

/** Locks some rows of these groups, adds their groups to `met`, and resolves to whether there may be more. */
type Step = (t: Transition, groups: WhichGroups, met: Set<number>) => Promise<boolean>;

interface Parts {
  db: Database;
  clock: Clock;
  upkeep: Upkeep;
  transactor: Transactor;
  consumerLog: ConsumerLog;
}

/** Makes due deliveries pending, and kills expired ones. */
async function wakeDeliveries(t: Transition, groups: WhichGroups, met: Set<number>): Promise<boolean> {
  const { now } = t;
  const woken = await lockWoken(t.tx, now, DELIVERIES_PER_STEP, groups);
  await t.loadGroupsOf(woken);
  for (const delivery of woken) {
    met.add(delivery.groupId);
    if (hasExpired(delivery, now)) dieWaiting(t, delivery, "expired");
    else t.move(delivery, { ...delivery, state: "pending" });
    if (delivery.state === "scheduled") t.mayOverflow(t.group(delivery.groupId));
  }
  return woken.length >= DELIVERIES_PER_STEP;
}

/** Delays, TTLs and leases. This node's commits wake it on time; its own pace finds those of other nodes. */
export class Timers implements UpkeepTask {
  readonly name = "timers";
  readonly everyMs = 250;
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Sets the alarm for the earliest timer that a transaction has written. */
  follow({ moves, earliestExtension }: Committed): void {
    let earliest = earliestExtension;
    for (const { after } of moves)
      if (after) earliest = Math.min(earliest, wakeAt(after) ?? after.leaseExpiresAt ?? earliest);
    if (Number.isFinite(earliest)) this.runAt(earliest);
  }

  async step(): Promise<boolean> {
    const { db, clock } = this.parts;
    const next = await readNextTimers(db);
    const isDue = (at: number | null): boolean => at !== null && at <= clock.now();
    const reclaims = isDue(next.leaseExpiresAt);
    const moreLeases = reclaims && (await this.run((t, groups, met) => this.reclaimLeases(t, groups, met)));
    // A reclaimed delivery may be past its TTL already.
    const moreDeliveries = (reclaims || isDue(next.wakeAt)) && (await this.run(wakeDeliveries));
    for (const at of [next.wakeAt, next.leaseExpiresAt]) if (at !== null) this.runAt(at);
    return moreLeases || moreDeliveries;
  }

  private runAt(at: number): void {
    const { upkeep, clock } = this.parts;
    upkeep.wake(this.name, Math.max(at - clock.now(), 0) + HOLD_BACK_MS);
  }

  /** It never waits for a lock. If one is in the way, each group is tried alone, and those that meet it are left for later. */
  private async run(step: Step): Promise<boolean> {
    const attempt = (groups: WhichGroups, met = new Set<number>()): Promise<boolean | undefined> =>
      this.parts.transactor
        .run((t) => step(t, groups, met), false)
        .catch((error: unknown) => (isLockRefused(error) ? undefined : Promise.reject(error)));
    const except: number[] = [];
    for (let more = false; ; ) {
      const met = new Set<number>();
      const result = await attempt({ except }, met);
      if (result !== undefined || met.size === 0) return more || result === true;
      for (const only of met) more = (await attempt({ only })) === true || more;
      except.push(...met);
    }
  }

  private async reclaimLeases(t: Transition, groups: WhichGroups, met: Set<number>): Promise<boolean> {
    const expired = await lockExpiredLeases(t.tx, t.now, LEASES_PER_STEP, groups);
    const leases: Lease[] = [];
    for (let held = 0; held < DELIVERIES_PER_STEP && leases.length < expired.length; ) {
      const lease = expired[leases.length] as Lease;
      leases.push(lease);
      met.add(lease.groupId);
      held += lease.deliveries.size;
    }
    await t.loadGroupsOf(leases);
    for (const { groupId } of leases) this.parts.consumerLog.noteActivity(t.group(groupId));
    await failLostLeases(t, leases);
    return leases.length < expired.length || expired.length === LEASES_PER_STEP;
  }
}
