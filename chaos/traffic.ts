import { setTimeout as sleep } from "node:timers/promises";
import { findViolations, type Violation } from "./checker.ts";
import type { CountsByGroup, Ledger } from "./ledger.ts";
import { type Random, seededRandom } from "./random.ts";
import { type RequestOptions, request } from "./request.ts";
import { until } from "./until.ts";

/** An answer that a node gave to a publish or to an ack. */
export interface Served {
  node: number;
  work: "publish" | "ack";
  at: number;
}

interface PulledDelivery {
  id: string;
  receipt: string;
  attempt: number;
  data: string;
  leaseExpiresAt: string;
}

const TOPIC = "/api/v1/topics/orders";
const GROUPS = ["stock", "billing"];
const GROUP_SETTINGS = { leaseMs: 2000, maxRetries: 1000, backoff: "fixed", retryDelayMs: 10 };
const PRODUCERS = 6;
const CONSUMERS_PER_GROUP = 8;
const KEYS_PER_PRODUCER = 20;
const TIMEOUT_MS = 2000;

/** Producers and consumers that repeat each request until some node answers it, and write down what they were told. */
export class Traffic {
  readonly ledger: Ledger = { groups: GROUPS, confirmed: [], delivered: [], acknowledged: [] };
  readonly served: Served[] = [];
  /** Answers that no fault excuses, such as a 500. */
  readonly unexpected: string[] = [];
  private readonly urls: string[];
  private readonly seed: number;
  private producers: Promise<void>[] = [];
  private consumers: Promise<void>[] = [];
  private producing = true;
  private running = true;
  private finished = 0;

  constructor(urls: string[], seed: number) {
    this.urls = urls;
    this.seed = seed;
  }

  async startProducers(): Promise<void> {
    const body = JSON.stringify(GROUP_SETTINGS);
    for (const group of GROUPS) await this.insist(0, `${TOPIC}/groups/${group}`, { method: "PUT", body });
    this.producers = Array.from({ length: PRODUCERS }, (_, index) => this.produce(index));
  }

  startConsumers(): void {
    this.consumers = GROUPS.flatMap((group) =>
      Array.from({ length: CONSUMERS_PER_GROUP }, (_, index) => this.consume(group, index)),
    );
  }

  /** Stops publishing, lets the consumers finish, and judges. It gives up after `patienceMs` without progress. */
  async finish(patienceMs = 30_000): Promise<Violation[]> {
    this.producing = false;
    let published = false;
    void Promise.all(this.producers).then(() => {
      published = true;
    });
    const drained = (): boolean => published && this.finished >= this.ledger.confirmed.length * GROUPS.length;
    for (let before = -1; !drained() && this.finished > before; ) {
      before = this.finished;
      await until(drained, patienceMs);
    }
    const counts: CountsByGroup = {};
    await until(async () => {
      for (const group of GROUPS) {
        const { status, text } = await request(`${this.urls[0]}${TOPIC}/groups/${group}`, { timeoutMs: patienceMs });
        counts[group] = status === 200 ? JSON.parse(text).counts : {};
      }
      return GROUPS.every((group) => counts[group]?.succeeded !== undefined);
    }, 6000);
    await this.abandon();
    return findViolations(this.ledger, counts);
  }

  async abandon(): Promise<void> {
    this.producing = false;
    this.running = false;
    await Promise.all([...this.producers, ...this.consumers]);
  }

  private async produce(index: number): Promise<void> {
    const random = seededRandom(this.seed, `producer ${index}`);
    for (let turn = 0; this.producing; turn++) {
      const messages = Array.from({ length: 1 + random(8) }, (_, place) => ({
        data: `${index}.${turn}.${place}`,
        orderKey: random(2) === 0 ? `${index}.${random(KEYS_PER_PRODUCER)}` : undefined,
        delayMs: random(20) === 0 ? 500 : undefined,
      }));
      const sentAt = Date.now();
      const options = { body: JSON.stringify({ messages }), headers: { "idempotency-key": `${index}.${turn}` } };
      const answer = await this.insist<{ messages: { id: string }[] }>(index, `${TOPIC}/messages`, options, "publish");
      for (const [place, { data, orderKey, delayMs = 0 }] of answer ? messages.entries() : []) {
        this.ledger.confirmed.push({ id: `${answer?.messages[place]?.id}`, data, orderKey, sentAt, delayMs });
      }
      await sleep(random(60));
    }
  }

  private async consume(group: string, index: number): Promise<void> {
    const random = seededRandom(this.seed, `consumer ${group} ${index}`);
    const body = JSON.stringify({ max: 20, waitMs: 250, consumer: `${group}-${index}` });
    while (this.running) {
      const pulled = await this.insist<{ deliveries: PulledDelivery[] }>(index, `${TOPIC}/groups/${group}/pull`, {
        body,
      });
      if (pulled?.deliveries.length) await this.handle(group, index, pulled.deliveries, random);
    }
  }

  private async handle(group: string, index: number, deliveries: PulledDelivery[], random: Random): Promise<void> {
    const now = Date.now();
    const answers = deliveries.map(({ id, attempt, data, receipt, leaseExpiresAt }) => {
      this.ledger.delivered.push({
        group,
        id,
        attempt,
        data,
        receivedAt: now,
        leaseExpiresAt: Date.parse(leaseExpiresAt),
      });
      return { id, attempt, receipt, outcome: random(30) === 0 ? ("retry" as const) : ("success" as const) };
    });
    const body = JSON.stringify({ acks: answers.map(({ receipt, outcome }) => ({ receipt, outcome })) });
    const path = `${TOPIC}/groups/${group}/ack`;
    const taken = await this.insist<{ results: { status: string }[] }>(index, path, { body }, "ack");
    for (const [place, { id, attempt, outcome }] of answers.entries()) {
      const status = taken?.results[place]?.status ?? "unanswered";
      this.ledger.acknowledged.push({ group, id, attempt, outcome, status, sentAt: now });
      if (outcome === "success" && status === "ok") this.finished++;
    }
  }

  /** Tries the worker's own node first, then each in turn. Undefined only if the traffic is abandoned meanwhile. */
  private async insist<Answer>(
    worker: number,
    path: string,
    options: Omit<RequestOptions, "timeoutMs">,
    work?: Served["work"],
  ): Promise<Answer | undefined> {
    for (let tries = 0; this.running; tries++) {
      const node = (worker + tries) % this.urls.length;
      // Patience grows, or a slow machine would never finish a request.
      const timeoutMs = TIMEOUT_MS + Math.min(tries * 100, TIMEOUT_MS);
      const { status, text } = await request(this.urls[node] + path, { ...options, timeoutMs });
      if (status === 200 || status === 201) {
        if (work) this.served.push({ node, work, at: Date.now() });
        return JSON.parse(text);
      }
      if (![0, 429, 503].includes(status)) this.unexpected.push(`${path}: ${status} ${text}`);
      await sleep(50);
    }
    return undefined;
  }
}
