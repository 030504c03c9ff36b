import type { LeasedDelivery, Pull, Pulled } from "../../contract/consume.ts";
import { isoTime } from "../../contract/values.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Broker } from "../broker.ts";
import { cachedGroup } from "../engine/catalog/lookup.ts";
import { presentMessage } from "../engine/present.ts";
import { createGroupIfAbsent } from "../topics/put-group.ts";
import { attendanceOf } from "../upkeep/attendance.ts";
import { timerStepsOf } from "../upkeep/timers.ts";
import { ack } from "./ack.ts";
import type { Granted } from "./claim.ts";
import { dispatcherOf } from "./dispatcher.ts";
import { receiptOf } from "./receipt.ts";
import type { WaitingPull } from "./waiting-pull.ts";

function present(topic: string, group: string, granted: readonly Granted[]): LeasedDelivery[] {
  const leaseExpiresAt = isoTime(granted[0]?.delivery.leaseExpiresAt ?? 0);
  return granted.map(({ delivery, message }) => {
    const presented = presentMessage(topic, message) as LeasedDelivery;
    presented.group = group;
    presented.receipt = receiptOf(delivery.leaseId, delivery.messageId);
    presented.attempt = delivery.attempts;
    presented.generation = delivery.generation;
    presented.leaseExpiresAt = leaseExpiresAt;
    return presented;
  });
}

/** Leases deliveries, waiting up to `waitMs` for the first. If the caller hangs up, what it was granted is released. */
export async function pull(
  broker: Broker,
  actor: Actor,
  topic: string,
  group: string,
  request: Pull,
  onHangUp?: (listener: () => void) => void,
): Promise<Pulled> {
  authorize(actor, "consume", topic);
  const { max, leaseMs = null, consumer = null, version = null } = request;
  const terms = { max: max ?? 1, leaseMs, consumer, version, autoAck: request.autoAck ?? false };
  const settings = request.create ?? true;
  const create =
    settings && broker.options.autoCreate
      ? (): Promise<void> => createGroupIfAbsent(broker, actor, topic, group, settings === true ? {} : settings)
      : undefined;
  const deadline = performance.now() + (request.waitMs ?? 0);
  let waiting: WaitingPull | undefined;
  let hungUp = false;
  onHangUp?.(() => {
    hungUp = true;
    waiting?.abandon();
  });

  const look = async (waitMs: number): Promise<Granted[]> => {
    const cached = await cachedGroup(broker, topic, group, create);
    if (hungUp) return [];
    attendanceOf(broker).notePull(cached.group, terms);
    waiting = dispatcherOf(broker).wait(cached, terms, waitMs);
    const granted = await waiting.answer;
    attendanceOf(broker).noteActivity(cached.group);
    // A group that was deleted under a waiting pull is not created again by it.
    return granted ?? (waiting.sawGroup && create ? [] : look(Math.ceil(deadline - performance.now())));
  };

  const timerSteps = timerStepsOf(broker);
  const stepsBefore = timerSteps.finished;
  let granted = await look(request.waitMs ?? 0);
  if (granted.length === 0 && !request.waitMs && (timerSteps.running || timerSteps.finished !== stepsBefore)) {
    // The claim skips locked rows, and upkeep may have been holding the very one that had just become due.
    await timerSteps.running;
    granted = await look(0);
  }
  const deliveries = present(topic, group, granted);
  const first = granted[0]?.delivery;
  if (!first) return { deliveries };
  if (!hungUp || terms.autoAck) return { deliveries, leaseMs: (first.leaseExpiresAt ?? 0) - first.changedAt };
  await ack(
    broker,
    actor,
    topic,
    group,
    deliveries.map(({ receipt }) => ({ receipt, outcome: "release" })),
  );
  return { deliveries: [] };
}
