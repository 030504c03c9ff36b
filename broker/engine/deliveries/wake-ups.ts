import { homeOf } from "../../../db/queue/delivery.ts";
import { readyAt, wakeAt } from "../../../db/queue/delivery-rows.ts";
import type { Move } from "../../../domain/delivery.ts";
import type { Broker } from "../../broker.ts";
import { dispatcherOf } from "../../consume/dispatcher.ts";
import type { News } from "../../consume/line.ts";
import { wakeTimers } from "../../upkeep/timers.ts";

const NONE = Number.POSITIVE_INFINITY;

/** Gathers whom on this node a transaction concerns, to tell them after the commit. */
export class WakeUps {
  private readonly news = new Map<number, News>();
  private timersAt = NONE;

  note({ before, after }: Move): void {
    if (before?.state === "processing") this.of(before.groupId).leaseEnded = true;
    if (!after) return;
    this.timersAt = Math.min(this.timersAt, wakeAt(after) ?? after.leaseExpiresAt ?? NONE);
    const ready = readyAt(after);
    if (ready === null) return;
    const news = this.of(after.groupId);
    if (homeOf(after) === "fresh") news.lowestFreshId = Math.min(news.lowestFreshId, after.messageId);
    else news.detourReadyAt = Math.min(news.detourReadyAt, ready);
  }

  send(broker: Broker): void {
    for (const [groupId, news] of this.news) dispatcherOf(broker).tell(groupId, news);
    if (this.timersAt !== NONE) wakeTimers(broker, this.timersAt);
  }

  private of(groupId: number): News {
    let news = this.news.get(groupId);
    if (!news) {
      news = { lowestFreshId: NONE, detourReadyAt: NONE, leaseEnded: false };
      this.news.set(groupId, news);
    }
    return news;
  }
}
