import type { LeasedDelivery, Pulled, ReceiptResult } from "../../contract/consume.ts";
import { isoTime } from "../../contract/values.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Answer } from "./ack.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { StaleTopics } from "./catalog/verify.ts";
import type { Granted, PullTerms } from "./claims/terms.ts";
import type { GroupCommit } from "./commit.ts";
import type { ConsumerLog } from "./consumer-log.ts";
import { receiptOf } from "./deliveries/receipt.ts";
import { presentMessage } from "./messages/present.ts";
import type { Waiters } from "./waiters.ts";
import type { WaitingPull } from "./waiting/waiting-pull.ts";

export interface GroupName {
  topic: string;
  group: string;
}

export interface PullOptions {
  waitMs: number;
  /** Creates the group, if it is absent. */
  create?: () => Promise<unknown>;
  /** Takes a listener for when the caller has gone. */
  onHangUp?: (listener: () => void) => void;
  /** Other work that the caller is answered for at the same time. If it fails, the caller gets no deliveries. */
  alongside?: Promise<unknown>;
}

interface Parts {
  catalog: Catalog;
  waiters: Waiters;
  commit: GroupCommit;
  consumerLog: ConsumerLog;
}

export function presentPulled({ topic, group }: GroupName, granted: readonly Granted[]): Pulled {
  const first = granted[0]?.delivery;
  if (!first) return { deliveries: [] };
  const leaseExpiresAt = isoTime(first.leaseExpiresAt ?? 0);
  const deliveries = granted.map(({ delivery, message }) => {
    const presented = presentMessage(topic, message) as LeasedDelivery;
    presented.group = group;
    presented.receipt = receiptOf(delivery);
    presented.attempt = delivery.attempts;
    presented.generation = delivery.generation;
    presented.leaseExpiresAt = leaseExpiresAt;
    return presented;
  });
  return { deliveries, leaseMs: (first.leaseExpiresAt ?? 0) - first.changedAt };
}

/** What a consumer does: it pulls deliveries, and answers for them. */
export class Puller {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Leases deliveries, waiting up to `waitMs` for the first. If the caller hangs up, what it was granted is released. */
  async pull(
    actor: Actor,
    name: GroupName,
    terms: PullTerms,
    { waitMs, create, onHangUp, alongside }: PullOptions,
  ): Promise<Granted[]> {
    authorize(actor, "consume", name.topic, name.group);
    const { catalog, waiters, consumerLog } = this.parts;
    const deadline = performance.now() + waitMs;
    let waiting: WaitingPull | undefined;
    let hungUp = false;
    const hangUp = (): void => {
      hungUp = true;
      waiting?.abandon();
    };
    onHangUp?.(hangUp);
    const otherWork = alongside?.catch(hangUp);
    let granted: Granted[] | null = null;
    // A group that was deleted under a waiting pull is not created again by it.
    while (granted === null && !(waiting?.sawGroup && create)) {
      const cached = await catalog.group(name.topic, name.group, create);
      if (hungUp) return [];
      consumerLog.notePull(cached.group, terms);
      waiting = waiters.wait(cached, terms, waiting ? Math.ceil(deadline - performance.now()) : waitMs);
      granted = await waiting.answer;
      consumerLog.noteActivity(cached.group);
    }
    await otherWork;
    if (!hungUp || terms.autoAck || !granted?.length) return granted ?? [];
    await this.answer(
      actor,
      name,
      granted.map(({ delivery }) => ({
        leaseId: delivery.leaseId ?? "",
        messageId: delivery.messageId,
        outcome: "release",
      })),
    );
    return [];
  }

  /** Takes acks and extensions, and resolves after the commit. */
  async answer(actor: Actor, { topic, group }: GroupName, answers: readonly Answer[]): Promise<ReceiptResult[]> {
    authorize(actor, "consume", topic, group);
    const { catalog, commit, consumerLog } = this.parts;
    for (;;) {
      const cached = await catalog.group(topic, group);
      consumerLog.noteActivity(cached.group);
      try {
        return await commit.ack({ ...cached, answers });
      } catch (error) {
        if (!(error instanceof StaleTopics)) throw error;
      }
    }
  }
}
