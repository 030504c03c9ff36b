import { setTimeout as sleep } from "node:timers/promises";
import amqp, { type ChannelModel } from "amqplib";
import { TOKEN } from "../test/support/process.ts";
import { type AmqpLedger, findAmqpViolations } from "./amqp-checker.ts";
import type { Violation } from "./checker.ts";
import type { CountsByGroup } from "./ledger.ts";
import { seededRandom } from "./random.ts";
import { request } from "./request.ts";
import { until } from "./until.ts";

const TOPIC = "rabbit";
const EXCHANGE = "orders";
const QUEUES = { shared: {}, ordered: { "x-single-active-consumer": true } };
const PRODUCERS = 2;
const CONSUMERS_PER_QUEUE = 2;
/** A shutdown, or a database that is away. No fault excuses any other reply code. */
const EXCUSED = /\b320\b|\b(506|541)\b.*(database|locked|too long)/;

/** Unchanged amqplib clients that connect again, to the next node, whenever their connection ends. */
export class AmqpTraffic {
  readonly ledger: AmqpLedger = {
    queues: Object.keys(QUEUES),
    orderedQueue: "ordered",
    sent: new Map(),
    confirmed: new Set(),
    delivered: [],
  };
  readonly unexpected: string[] = [];
  private readonly ports: number[];
  private readonly url: string;
  private readonly seed: number;
  private readonly open = new Set<ChannelModel>();
  private producers: Promise<void>[] = [];
  private consumers: Promise<void>[] = [];
  private producing = true;
  private running = true;
  private connections = 0;

  /** `url` is the HTTP address of one of the nodes. */
  constructor(ports: number[], url: string, seed: number) {
    this.ports = ports;
    this.url = url;
    this.seed = seed;
  }

  start(): void {
    this.producers = Array.from({ length: PRODUCERS }, (_, index) => this.produce(index));
    this.consumers = this.ledger.queues.flatMap((queue) =>
      Array.from({ length: CONSUMERS_PER_QUEUE }, (_, index) => this.consume(queue, index)),
    );
  }

  /** A delivery whose claim was committed unseen comes again only when its lease has run out, so this takes patience. */
  async finish(patienceMs = 90_000): Promise<Violation[]> {
    this.producing = false;
    await Promise.race([Promise.all(this.producers), sleep(patienceMs, undefined, { ref: false })]);
    const counts: CountsByGroup = {};
    await until(async () => {
      for (const queue of this.ledger.queues) {
        const { status, text } = await request(`${this.url}/api/v1/topics/${TOPIC}/groups/${queue}`, {
          timeoutMs: patienceMs,
        });
        counts[queue] = status === 200 ? JSON.parse(text).counts : { pending: 1 };
      }
      return Object.values(counts).every(({ pending, processing }) => !pending && !processing);
    }, patienceMs);
    await this.abandon();
    return findAmqpViolations(this.ledger, counts);
  }

  async abandon(): Promise<void> {
    this.producing = this.running = false;
    for (const connection of this.open) cut(connection);
    await Promise.all([...this.producers, ...this.consumers]);
  }

  private produce(index: number): Promise<void> {
    const { sent, confirmed } = this.ledger;
    const random = seededRandom(this.seed, `AMQP producer ${index}`);
    let unconfirmed: string[] = [];
    let number = 0;
    return this.stayConnected(index, async (connection) => {
      const channel = await connection.createConfirmChannel();
      channel.on("error", (error: Error) => this.note(error));
      while (this.producing || unconfirmed.length > 0) {
        if (unconfirmed.length === 0) unconfirmed = Array.from({ length: 1 + random(8) }, () => `${index}.${++number}`);
        for (const body of unconfirmed) {
          sent.set(body, (sent.get(body) ?? 0) + 1);
          channel.publish(
            EXCHANGE,
            "order.paid",
            Buffer.from(body),
            { persistent: true },
            (error) => error || confirmed.add(body),
          );
        }
        await channel.waitForConfirms().catch(() => {});
        unconfirmed = unconfirmed.filter((body) => !confirmed.has(body));
        await sleep(random(60));
      }
      return "done";
    });
  }

  /** Now and then it requeues a message, and now and then it dies with what it holds. */
  private consume(queue: string, index: number): Promise<void> {
    const random = seededRandom(this.seed, `AMQP consumer ${queue} ${index}`);
    return this.stayConnected(index, async (connection) => {
      const id = ++this.connections;
      const channel = (await connection.createChannel()).on("error", (error: Error) => this.note(error));
      await channel.prefetch(20);
      await channel.consume(queue, (message) => {
        if (!message) return void this.unexpected.push(`The AMQP consumer of ${queue} was cancelled.`);
        this.ledger.delivered.push({
          queue,
          connection: id,
          body: message.content.toString(),
          redelivered: message.fields.redelivered,
        });
        if (!this.open.has(connection)) return;
        if (random(1000) === 0 && this.open.delete(connection)) cut(connection);
        else if (random(30) === 0) channel.nack(message);
        else channel.ack(message);
      });
      return new Promise(() => {});
    });
  }

  private async stayConnected(worker: number, work: (connection: ChannelModel) => Promise<"done">): Promise<void> {
    for (let tries = 0, result: unknown; this.running && result !== "done"; tries++) {
      const port = this.ports[(worker + tries) % this.ports.length];
      try {
        const connection = await amqp.connect(`amqp://chaos:${TOKEN}@127.0.0.1:${port}/${TOPIC}?heartbeat=2`, {
          noDelay: true,
          timeout: 4000,
        });
        const closed = new Promise((resolve) =>
          connection.on("error", (error) => this.note(error)).once("close", resolve),
        );
        this.open.add(connection);
        const working = declare(connection).then(() => work(connection));
        result = await Promise.race([working.catch(() => {}), closed, !this.running && "done"].filter(Boolean));
        this.open.delete(connection);
        cut(connection);
      } catch {
        // That node is away.
      }
      await sleep(50);
    }
  }

  private note({ message }: Error): void {
    if (/closed(:| by server)/.test(message) && !EXCUSED.test(message)) this.unexpected.push(`AMQP: ${message}`);
  }
}

async function declare(connection: ChannelModel): Promise<void> {
  const channel = (await connection.createChannel()).on("error", () => {});
  await channel.assertExchange(EXCHANGE, "topic");
  for (const [queue, table] of Object.entries(QUEUES)) {
    await channel.assertQueue(queue, { arguments: table });
    await channel.bindQueue(queue, EXCHANGE, "order.*");
  }
}

/** As when the client's process is killed. */
function cut({ connection }: ChannelModel): void {
  (connection as unknown as { stream: { destroy(error: Error): void } }).stream.destroy(new Error("cut"));
}
