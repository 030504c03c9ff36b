import { hasCode } from "../../client/ground/error.ts";
import { firstLine, SILENT_LOG } from "../../client/ground/log.ts";
import { pause } from "../../client/ground/outage.ts";
import { GlassMQ, type GroupSettings, type Handler } from "../../client/index.ts";
import { between, chance, newOrder, newTraceparent, type Order } from "./orders.ts";
import { BAD_VERSION, couponService, orderService, smsService, stockService } from "./services.ts";
import { announceParcel, declareShipping, SHIPPING, SHIPPING_QUEUES, shippingService } from "./shipping.ts";

export interface ShopOptions {
  url: string | undefined;
  token: string | undefined;
  /** The broker may carry real traffic, so topics of the same names must be the demo's own. */
  shared: boolean;
  /** Orders a second, at speed 1. */
  rate: number;
  /** Multiplies the rate, and divides every wait. */
  speed: number;
  /** From the start to the bad release, and from that to its fix. */
  breakAfterMs: number;
  fixAfterMs: number;
  signal: AbortSignal;
  tell(event: string, text: string): void;
}

const TOPICS = {
  orders: { description: "What happens to each order of the demo shop: paid or cancelled.", owner: "checkout" },
  "order-timeouts": { description: "A timer for each order of the demo shop, until it is paid.", owner: "checkout" },
  "stock-levels": {
    description: "Every change to the demo shop's stock, as a stream.",
    owner: "warehouse",
    stream: { partitions: 3, maxAgeMs: 3_600_000 },
  },
  [SHIPPING]: { description: "The demo shop's parcels, routed by AMQP exchanges.", owner: "warehouse" },
};
const PAYMENT_WINDOW_MS = 30_000;
const TICK_MS = 50;
/** Orders are dropped past this, so that a slow machine gets a quieter shop and not a growing backlog. */
const MOST_OPEN_CALLS = 12;

/** A small shop, run through the public client until the signal aborts. */
export class Shop {
  readonly #options: ShopOptions;
  readonly #checkout: GlassMQ;
  readonly #instances = new Map<string, GlassMQ>();
  #openCalls = 0;
  #lastTrouble = "";

  constructor(options: ShopOptions) {
    this.#options = options;
    this.#checkout = this.#instance("checkout-1", "3.2.0");
  }

  async run(): Promise<void> {
    try {
      await this.#createTopics();
      await this.#startServices();
      this.#options.tell("open", "The shop is open: paid orders fan out to three services, and unpaid ones time out.");
      await Promise.all([this.#takeOrders(), this.#shipReleases()]);
    } finally {
      await Promise.all([...this.#instances.values()].map((instance) => instance.close()));
    }
  }

  async #createTopics(): Promise<void> {
    if (this.#options.shared) await this.#refuseRealTopics();
    for (const [name, settings] of Object.entries(TOPICS)) {
      await this.#checkout.request("PUT", `/topics/${name}`, settings);
    }
    const retries: GroupSettings = { maxRetries: 3, retryDelayMs: this.#scaled(2000) };
    const paid = { ...retries, filter: { routingKeys: ["order.paid.*"] } };
    await this.#checkout.putGroup("orders", "stock-service", paid);
    await this.#checkout.putGroup("orders", "coupon-service", paid);
    await this.#checkout.putGroup("orders", "sms-service", { ...retries, filter: { routingKeys: ["order.#"] } });
    await this.#checkout.putGroup("order-timeouts", "order-service", retries);
    await declareShipping(this.#checkout);
  }

  async #refuseRealTopics(): Promise<void> {
    for (const [name, { description }] of Object.entries(TOPICS)) {
      try {
        const topic = await this.#checkout.request<{ description: string | null }>("GET", `/topics/${name}`);
        if (topic.description === description) continue;
      } catch (error) {
        if (hasCode(error, "topic_not_found")) continue;
        throw error;
      }
      throw new Error(`This broker has its own topic "${name}", which the demo would fill. Use another broker.`);
    }
  }

  async #startServices(): Promise<void> {
    await this.#deployStock("1.7.4");
    await this.#serve("orders", "coupon-service", 1, "2.3.1", () => couponService);
    await this.#serve("orders", "sms-service", 1, "0.9.6", () => smsService);
    await this.#serve("order-timeouts", "order-service", 1, "3.2.0", orderService);
    for (const queue of SHIPPING_QUEUES) await this.#serve(SHIPPING, queue, 1, "4.0.2", () => shippingService);
    await this.#instance("search-1", "1.1.0").read({ topic: "stock-levels", reader: "search-index" }, () => undefined);
  }

  /** Replaces the instances one after the other, as a rolling deployment does. */
  async #deployStock(version: string): Promise<void> {
    for (const number of [1, 2]) {
      await this.#serve("orders", "stock-service", number, version, (client) => stockService(client, version));
    }
  }

  async #serve(
    topic: string,
    group: string,
    number: number,
    version: string,
    service: (client: GlassMQ) => Handler<Order>,
  ): Promise<void> {
    const name = `${group}-${number}`;
    await this.#instances.get(name)?.close();
    const client = this.#instance(name, version);
    await client.subscribe({ topic, group, concurrency: 32 }, service(client));
  }

  #instance(consumer: string, version: string): GlassMQ {
    const { url, token } = this.#options;
    const client = new GlassMQ({ url, token, consumer, version, log: SILENT_LOG, retryForMs: 3000 });
    this.#instances.set(consumer, client);
    return client;
  }

  async #shipReleases(): Promise<void> {
    const { breakAfterMs, fixAfterMs, signal, tell } = this.#options;
    const releases = [
      { afterMs: breakAfterMs, version: BAD_VERSION, news: "It has bugs: watch the overview, then the dead letters." },
      {
        afterMs: fixAfterMs,
        version: "1.8.1",
        news: "It fixes them: redrive the dead letters, and they will succeed.",
      },
    ];
    for (const { afterMs, version, news } of releases) {
      await pause(this.#scaled(afterMs), signal);
      if (signal.aborted) return;
      const name = `stock-service ${version}`;
      await this.#call(() => this.#checkout.request("POST", "/releases", { name, topics: ["orders"] }));
      await this.#deployStock(version);
      tell("release", `Released ${name}. ${news}`);
    }
  }

  async #takeOrders(): Promise<void> {
    const { rate, speed, signal } = this.#options;
    // From the clock, so that a second run does not repeat the order numbers of the first.
    let serial = Math.floor(Date.now() / 10) % 1e9;
    let due = 0;
    for (let last = performance.now(); !signal.aborted; ) {
      await pause(TICK_MS, signal);
      const now = performance.now();
      const swell = 1 + 0.2 * Math.sin((now * speed) / 25_000);
      due += (Math.min(now - last, 1000) / 1000) * rate * speed * swell * Math.random() * 2;
      last = now;
      for (; due >= 1; due--) if (this.#openCalls < MOST_OPEN_CALLS) this.#place(newOrder(serial++));
    }
  }

  #place(order: Order): void {
    const message = { data: order, key: order.orderNo, headers: { traceparent: newTraceparent() } };
    const pay = async (): Promise<void> => {
      const { tooLate } = await this.#checkout.cancel("order-timeouts", order.orderNo);
      if (tooLate > 0) return;
      await this.#checkout.publish("orders", { ...message, routingKey: `order.paid.${order.region}` });
      if (chance(0.3)) await announceParcel(this.#checkout, order);
    };
    void this.#call(async () => {
      await this.#checkout.publish("order-timeouts", { ...message, delayMs: this.#scaled(PAYMENT_WINDOW_MS) });
      if (chance(0.85)) setTimeout(() => this.#call(pay), this.#scaled(between(200, 4000))).unref();
    });
  }

  /** The shop outlives a broker that is away for a while, and says each kind of trouble once. */
  async #call(call: () => Promise<unknown>): Promise<void> {
    const { signal, tell } = this.#options;
    if (signal.aborted) return;
    this.#openCalls++;
    try {
      await call();
    } catch (error) {
      if (!signal.aborted && firstLine(error) !== this.#lastTrouble) tell("trouble", firstLine(error));
      this.#lastTrouble = firstLine(error);
    }
    this.#openCalls--;
  }

  #scaled(ms: number): number {
    return Math.ceil(ms / this.#options.speed);
  }
}
