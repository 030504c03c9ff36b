import type { Action, DeadReason, State } from "../../contract/states.ts";

/** The rules of the API, in memory and for one topic. It shares no code with the broker. */

export const LEASE_MS = 5000;
export const RETRY_DELAY_MS = 1000;
export const DEDUP_WINDOW_MS = 8000;

export interface Settings {
  /** The one routing key's ending that it takes; null for all. */
  region: string | null;
  maxRetries: number;
  backoff: "fixed" | "linear" | "exponential";
  ttlMs: number | null;
  maxLength: number | null;
  overflow: "dead-letter" | "reject";
  onOrderedDead: "continue" | "block";
  maxInFlight: number | null;
}

export interface Fields {
  key?: string;
  routingKey?: string;
  orderKey?: string;
  dedupKey?: string;
  delayMs?: number;
  ttlMs?: number;
  maxRetries?: number;
  priority?: number;
}

export interface Delivery {
  id: string;
  fields: Fields;
  state: State;
  archived: boolean;
  deadReason: DeadReason | null;
  dueAt: number;
  expiresAt: number;
  attempts: number;
  failures: number;
  /** Leases lost in a row together with others, and whether the present one would be. */
  losses: number;
  inCompany: boolean;
  generation: number;
  leases: number;
  /** Set while an answer to it is still to be taken, or to be repeated. */
  receipt: string | null;
  leaseEnd: number;
  /** Leases and actions so far. */
  touches: number;
  /** The outcomes of the operations that wait for it to finish. */
  watchers: Record<string, number>[];
}

const waits = ({ state }: Delivery) => state === "scheduled" || state === "pending" || state === "retrying";
const isOver = ({ state }: Delivery) => state === "succeeded" || state === "dead" || state === "cancelled";
const oldestFirst = (a: Delivery, b: Delivery) => a.dueAt - b.dueAt || Number(a.id) - Number(b.id);

const isSuspect = ({ losses }: Delivery) => losses >= 2;
const rankOf = (delivery: Delivery) => (isSuspect(delivery) ? 256 : (delivery.fields.priority ?? 0));
const nextFirst = (a: Delivery, b: Delivery) =>
  rankOf(b) - rankOf(a) || (rankOf(a) > 0 ? Number(a.id) - Number(b.id) : oldestFirst(a, b));

export class Group {
  deliveries: Delivery[] = [];
  /** All that have a place under an order key, in the order in which they took it. */
  private line: Delivery[] = [];

  constructor(
    readonly name: string,
    readonly settings: Settings,
    private readonly now: () => number,
  ) {}

  takes({ routingKey }: Fields) {
    return this.settings.region === null || routingKey === `order.${this.settings.region}`;
  }

  inState(state: State) {
    return this.deliveries.filter((delivery) => delivery.state === state && !delivery.archived);
  }

  add(id: string, fields: Fields) {
    const dueAt = this.now() + (fields.delayMs ?? 0);
    const delivery: Delivery = {
      ...{ id, fields, state: fields.delayMs ? "scheduled" : "pending", archived: false, deadReason: null, dueAt },
      ...{ expiresAt: dueAt + this.ttlOf(fields), attempts: 0, failures: 0, generation: 0, leases: 0 },
      ...{ receipt: null, leaseEnd: 0, touches: 0, watchers: [], losses: 0, inCompany: false },
    };
    this.deliveries.push(delivery);
    if (fields.orderKey) this.line.push(delivery);
  }

  /** Where some are blocked or have a priority, "oldest" may go by id or by due time, so the broker's choice of victims is followed. */
  trim(overflowed: Set<string>) {
    const { maxLength, overflow } = this.settings;
    if (maxLength === null || overflow === "reject") return;
    const pending = this.inState("pending").sort(oldestFirst);
    const spared = ({ id }: Delivery) => Number(!overflowed.has(`${this.name} ${id}`));
    if (pending.some((delivery) => this.isBlocked(delivery) || rankOf(delivery) > 0))
      pending.sort((a, b) => spared(a) - spared(b));
    this.together(pending.slice(0, -maxLength), (delivery) => this.finish(delivery, "dead", "overflow"));
  }

  pull(max: number) {
    const room = (this.settings.maxInFlight ?? Infinity) - this.inState("processing").length;
    const ready = this.inState("pending").filter((delivery) => !this.isBlocked(delivery));
    ready.sort(nextFirst);
    const onTrial = this.inState("processing").find(isSuspect) ?? ready.find(isSuspect);
    const taken = ready.filter((one) => !isSuspect(one) || one === onTrial).slice(0, Math.min(max, room));
    for (const delivery of taken) {
      Object.assign(delivery, { state: "processing", leaseEnd: this.now() + LEASE_MS, inCompany: false });
      delivery.attempts++;
      delivery.leases++;
      delivery.touches++;
    }
    return taken;
  }

  ack(delivery: Delivery, outcome: string, delayMs?: number) {
    if (outcome === "success") this.finish(delivery, "succeeded");
    else if (outcome === "dead") this.finish(delivery, "dead", "rejected");
    else if (outcome === "retry") {
      if (isSuspect(delivery)) delivery.failures = Math.max(0, delivery.failures - delivery.losses);
      delivery.losses = 0;
      this.fail(delivery, delayMs);
    } else {
      delivery.attempts--;
      if (delayMs) delivery.dueAt = this.now() + delayMs;
      delivery.state = !delayMs ? "pending" : delivery.failures > 0 ? "retrying" : "scheduled";
    }
  }

  applies(action: Action, delivery: Delivery, named?: State) {
    if (named && named !== delivery.state) return false;
    return {
      retry: waits(delivery) && delivery.state !== "pending",
      redrive: delivery.state === "dead" || (isOver(delivery) && named !== undefined),
      cancel: waits(delivery),
      archive: isOver(delivery) && !delivery.archived,
      restore: delivery.archived,
      delete: isOver(delivery),
    }[action];
  }

  act(action: Action, delivery: Delivery) {
    const now = this.now();
    delivery.touches++;
    delivery.receipt = null;
    delivery.archived = action === "archive";
    if (action === "cancel") this.finish(delivery, "cancelled");
    if (action === "archive" || action === "delete") this.leaveLine(delivery);
    if (action === "delete") this.deliveries = this.deliveries.filter((other) => other !== delivery);
    if (action === "retry") {
      if (delivery.leases === 0) delivery.expiresAt -= delivery.dueAt - now;
      Object.assign(delivery, { state: "pending", dueAt: now });
    }
    if (action === "redrive") {
      if (delivery.state === "succeeded") delivery.generation++;
      Object.assign(delivery, { state: "pending", deadReason: null, dueAt: now, failures: 0, losses: 0 });
      delivery.expiresAt = now + this.ttlOf(delivery.fields);
      if (delivery.fields.orderKey && !this.line.includes(delivery)) this.line.push(delivery);
    }
  }

  /** What time alone does. */
  tick(overflowed: Set<string>) {
    const now = this.now();
    const held = this.inState("processing");
    const lost = held.filter(({ leaseEnd }) => leaseEnd <= now);
    if (lost.length > 0 && held.length > 1) for (const delivery of held) delivery.inCompany = true;
    for (const delivery of lost) {
      const innocent = delivery.inCompany && !isSuspect(delivery);
      if (innocent) delivery.losses = delivery.failures >= this.maxRetriesOf(delivery) ? 2 : delivery.losses + 1;
      delivery.receipt = null;
      this.fail(delivery, undefined, innocent);
    }
    const expired = this.deliveries.filter((delivery) => waits(delivery) && delivery.expiresAt <= now);
    const arrived = this.inState("scheduled").some(({ dueAt }) => dueAt <= now);
    this.together(expired, (delivery) => this.finish(delivery, "dead", "expired"));
    for (const delivery of this.deliveries) if (waits(delivery) && delivery.dueAt <= now) delivery.state = "pending";
    if (arrived) this.trim(overflowed);
  }

  /** Of those that die at one moment, only one that was a head before can go on holding its key. */
  private together(dying: Delivery[], kill: (delivery: Delivery) => void) {
    const followers = dying.filter((delivery) => this.isBlocked(delivery));
    for (const delivery of new Set([...followers, ...dying])) kill(delivery);
  }

  private ttlOf({ ttlMs }: Fields) {
    return Math.min(ttlMs ?? Infinity, this.settings.ttlMs ?? Infinity);
  }

  private isBlocked(delivery: Delivery) {
    const head = this.line.find(({ fields }) => fields.orderKey === delivery.fields.orderKey);
    return head !== undefined && head !== delivery;
  }

  private leaveLine(delivery: Delivery) {
    this.line = this.line.filter((other) => other !== delivery);
  }

  private maxRetriesOf({ fields }: Delivery) {
    return fields.maxRetries ?? this.settings.maxRetries;
  }

  private fail(delivery: Delivery, delayMs?: number, spared = false) {
    const retry = ++delivery.failures;
    if (retry > this.maxRetriesOf(delivery) && !spared) return this.finish(delivery, "dead", "exhausted");
    const factor = { fixed: 1, linear: retry, exponential: 2 ** (retry - 1) }[this.settings.backoff];
    delivery.dueAt = this.now() + (delayMs ?? RETRY_DELAY_MS * factor);
    delivery.state = "retrying";
  }

  private finish(delivery: Delivery, state: State, deadReason: DeadReason | null = null) {
    const holds = state === "dead" && this.settings.onOrderedDead === "block" && !this.isBlocked(delivery);
    if (!holds) this.leaveLine(delivery);
    Object.assign(delivery, { state, deadReason });
    for (const outcomes of delivery.watchers.splice(0)) {
      outcomes.open!--;
      outcomes[state]!++;
    }
  }
}
