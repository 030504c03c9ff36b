import type { Settlement, Verdict } from "../../broker/queues/messages/settle.ts";
import type { Held } from "../../broker/queues/node/leases.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";

/** What a delivery takes a part of until it is answered. */
export interface Prefetch {
  used: number;
  isCancelled?: boolean;
}

/** A delivery that the client has yet to answer. It doubles as the settlement, which spares an object for each. */
export interface UnackedDelivery extends Settlement {
  tag: number;
  /** Null after a `basic.get`. */
  prefetch: Prefetch | null;
}

/** A channel's delivery tags. */
export class Unacked {
  private readonly byTag = new Map<number, UnackedDelivery>();
  private lastTag = 0;
  /** No lower tag is unanswered. */
  private lowestTag = 1;

  get size(): number {
    return this.byTag.size;
  }

  /** For a delivery that needs no answer. */
  nextTag(): number {
    return ++this.lastTag;
  }

  add(held: Held | null, prefetch: Prefetch | null): number {
    const tag = this.nextTag();
    this.byTag.set(tag, { tag, held, prefetch, verdict: "ack" });
    return tag;
  }

  /** Removes the delivery, or with `multiple` all up to it; tag 0 then means all. */
  take(tag: number, multiple: boolean, verdict: Verdict): UnackedDelivery[] {
    const last = this.byTag.get(tag);
    if (!last && !(multiple && tag === 0)) throw new Refusal("PRECONDITION_FAILED", `unknown delivery tag ${tag}`);
    const highest = tag || this.lastTag;
    const taken = last && !multiple ? [last] : this.upTo(highest);
    for (const delivery of taken) {
      this.byTag.delete(delivery.tag);
      // Some libraries stop a consumer by cancelling it, and then requeuing what it had prefetched.
      delivery.verdict = verdict === "requeue" && delivery.prefetch?.isCancelled ? "handBack" : verdict;
    }
    if (multiple) this.lowestTag = highest + 1;
    return taken;
  }

  /** Undoes `take`, for a rollback. */
  restore(deliveries: readonly UnackedDelivery[]): void {
    for (const delivery of deliveries) {
      this.byTag.set(delivery.tag, delivery);
      this.lowestTag = Math.min(this.lowestTag, delivery.tag);
    }
  }

  /** It counts through the tags where they are the fewer, since a Map's iterator also passes over deleted entries. */
  private upTo(highest: number): UnackedDelivery[] {
    const length = highest + 1 - this.lowestTag;
    if (length > this.size)
      return [...this.byTag.values()].filter(({ tag }) => tag <= highest).sort((a, b) => a.tag - b.tag);
    return Array.from({ length }, (_, index) => this.byTag.get(this.lowestTag + index)).filter((one) => !!one);
  }
}
