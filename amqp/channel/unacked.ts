import type { Settlement, Verdict } from "../../broker/queues/messages/settle.ts";
import type { Held } from "../../broker/queues/node/leases.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";

/** What a delivery takes a part of until it is answered. */
export interface Prefetch {
  used: number;
}

/** A delivery that the client has yet to answer. It doubles as the settlement, which spares an object for each. */
export interface UnackedDelivery extends Settlement {
  tag: number;
  /** Null after a `basic.get`. */
  prefetch: Prefetch | null;
}

/** A channel's delivery tags. */
export class Unacked {
  private byTag = new Map<number, UnackedDelivery>();
  private lastTag = 0;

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
    const taken: UnackedDelivery[] = [];
    for (const delivery of multiple || !last ? this.byTag.values() : [last]) {
      this.byTag.delete(delivery.tag);
      delivery.verdict = verdict;
      taken.push(delivery);
      if (delivery === last) break;
    }
    return taken;
  }

  /** Undoes `take`, for a rollback. */
  restore(deliveries: readonly UnackedDelivery[]): void {
    if (deliveries.length === 0) return;
    const all = [...this.byTag.values(), ...deliveries].sort((a, b) => a.tag - b.tag);
    this.byTag = new Map(all.map((delivery) => [delivery.tag, delivery]));
  }
}
