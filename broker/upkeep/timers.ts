import { lockWoken, readNextTimers } from "../../db/queue/claim.ts";
import { lockExpiredLeases } from "../../db/queue/leases.ts";
import type { Broker } from "../broker.ts";
import { fail } from "../engine/deliveries/attempts.ts";
import { dieWaiting, hasExpired } from "../engine/deliveries/death.ts";
import { transact } from "../engine/deliveries/transact.ts";
import type { Transition } from "../engine/deliveries/transition.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { perBroker } from "../per-broker.ts";
import { attendanceOf } from "./attendance.ts";

const DELIVERIES_PER_STEP = 500;
const LEASES_PER_STEP = 100;
/** A waiting pull takes a due delivery as it is. Coming a little later leaves it that chance, and saves a write. */
const HOLD_BACK_MS = 20;

/** Lets a pull tell whether this node's timers held rows while it looked. */
export const timerStepsOf: (broker: Broker) => { running?: Promise<unknown>; finished: number } = perBroker(() => ({
  finished: 0,
}));

export function wakeTimers(broker: Broker, at: number): void {
  broker.upkeep.wake("timers", Math.max(at - broker.clock.now(), 0) + HOLD_BACK_MS);
}

/** Makes due deliveries pending, and kills expired ones. Resolves to whether there may be more. */
async function wakeDeliveries(t: Transition): Promise<boolean> {
  const { now } = t;
  const woken = await lockWoken(t.tx, now, DELIVERIES_PER_STEP);
  await t.loadGroupsOf(woken);
  for (const delivery of woken) {
    if (hasExpired(delivery, now)) dieWaiting(t, delivery, "expired");
    else t.move(delivery, { ...delivery, state: "pending" });
    if (delivery.state === "scheduled") t.mayOverflow(t.group(delivery.groupId));
  }
  return woken.length === DELIVERIES_PER_STEP;
}

async function reclaimLeases(t: Transition): Promise<boolean> {
  const { now } = t;
  const leases = await lockExpiredLeases(t.tx, now, LEASES_PER_STEP);
  await t.loadGroupsOf(leases);
  for (const lease of leases) {
    if (t.moves.length >= DELIVERIES_PER_STEP) return true;
    t.useLease(lease);
    attendanceOf(t.broker).noteActivity(t.group(lease.groupId));
    for (const held of [...lease.deliveries.values()]) {
      if ((held.leaseExpiresAt ?? now) <= now) fail(t, held, now, { kind: "lease_expired" });
    }
  }
  return leases.length === LEASES_PER_STEP;
}

async function runStep(broker: Broker, work: (t: Transition) => Promise<boolean>): Promise<boolean> {
  const steps = timerStepsOf(broker);
  const step = transact(broker, work);
  steps.running = step.catch(() => {});
  try {
    return await step;
  } finally {
    steps.running = undefined;
    steps.finished++;
  }
}

/** Delays, TTLs and leases. Local writes wake it on time; its own pace finds those of other nodes. */
export const timersTask = (broker: Broker): UpkeepTask => ({
  name: "timers",
  everyMs: 250,
  async step(): Promise<boolean> {
    const { wakeAt, leaseExpiresAt } = await readNextTimers(broker.db);
    const isDue = (at: number | null): boolean => at !== null && at <= broker.clock.now();
    const reclaimed = isDue(leaseExpiresAt);
    const moreLeases = reclaimed && (await runStep(broker, reclaimLeases));
    // A reclaimed delivery may be past its TTL already.
    const moreDeliveries = (reclaimed || isDue(wakeAt)) && (await runStep(broker, wakeDeliveries));
    for (const at of [wakeAt, leaseExpiresAt]) if (at !== null) wakeTimers(broker, at);
    return moreLeases || moreDeliveries;
  },
});
