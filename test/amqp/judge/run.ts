import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { MethodName } from "../../../amqp/wire/methods.ts";
import { type Login, RawClient, type Received, rawClient } from "../raw-client.ts";
import { describe } from "./describe.ts";

export interface Server extends Omit<Login, "virtualHost"> {
  createVirtualHost?(name: string): Promise<void>;
  /** Time for the server's queues to act, where it has no answer that follows their work. */
  settleMs?: number;
}

export type Scenario = (run: Run) => Promise<unknown>;

const UNASKED = new Set(["basic.deliver", "basic.return", "basic.cancel", "basic.ack", "basic.nack"]);
const isUnasked = ({ name }: Received) => UNASKED.has(name);

/** A connection that opens again when it is used after the server has closed it. */
export class Connection {
  client: RawClient | undefined;
  lastChannel = 0;
  constructor(
    readonly run: Run,
    readonly options?: Parameters<typeof rawClient>[1],
  ) {}

  async open(): Promise<RawClient> {
    if (!this.client || this.client.closing) this.client = await rawClient(this.run.login, this.options);
    return this.client;
  }

  async channel(): Promise<Channel> {
    const channel = new Channel(this, ++this.lastChannel, `c${this.run.channels.length + 1}`);
    this.run.channels.push(channel);
    return channel.open();
  }

  async close() {
    await this.client?.close();
  }
}

/** A channel that notes all it sees. After a refusal, its next call opens it again. */
export class Channel {
  client!: RawClient;
  /** Every message that it was given. */
  readonly messages: Received[] = [];
  private closed = true;
  private confirmed = new Set<number>();
  constructor(
    readonly connection: Connection,
    readonly id: number,
    private readonly label: string,
  ) {}

  get isOpen(): boolean {
    return !this.closed && !this.client.closing;
  }

  async open(): Promise<this> {
    if (this.isOpen) return this;
    this.client = await this.connection.open();
    await this.client.call(this.id, "channel.open");
    this.closed = false;
    this.confirmed = new Set();
    return this;
  }

  async call(name: MethodName, fields: object = {}): Promise<Received> {
    await this.open();
    const answer = await this.ask(name, fields);
    this.note(answer, `${name} → `);
    return answer;
  }

  /** A call that leaves no line. */
  async ask(name: MethodName, fields: object = {}): Promise<Received> {
    this.client.send(this.id, name, fields);
    const answer = await this.client.next(this.id, (received) => !isUnasked(received));
    if (answer.name === "channel.close") this.client.send(this.id, "channel.close-ok");
    if (/close|end/.test(answer.name)) this.closed = true;
    return answer;
  }

  send = (name: MethodName, fields: object = {}) => this.client.send(this.id, name, fields);
  declare = (queue: string, args?: object, fields?: object) =>
    this.call("queue.declare", { queue, durable: true, arguments: args, ...fields });
  check = (queue: string) => this.call("queue.declare", { queue, passive: true });
  exchange = (exchange: string, type: string, fields?: object) =>
    this.call("exchange.declare", { exchange, type, ...fields });
  bind = (queue: string, exchange: string, routingKey = "", args?: object) =>
    this.call("queue.bind", { queue, exchange, routingKey, arguments: args });
  qos = (prefetchCount: number, global = false) => this.call("basic.qos", { prefetchCount, global });
  consume = (queue: string, consumerTag = "t", fields?: object) =>
    this.call("basic.consume", { queue, consumerTag, ...fields });
  get = (queue: string, noAck = false) => this.call("basic.get", { queue, noAck });
  ack = (deliveryTag: number, multiple = false) => this.send("basic.ack", { deliveryTag, multiple });
  nack = (deliveryTag: number, requeue: boolean, multiple = false) =>
    this.send("basic.nack", { deliveryTag, requeue, multiple });
  close = () => this.call("channel.close", { replyCode: 200 });

  publish(exchange: string, routingKey: string, body: string | Buffer = "m", properties?: object, fields?: object) {
    this.client.publish(this.id, { exchange, routingKey, ...fields }, body, properties);
  }

  /** Publishes each body to a queue, and settles. */
  async fill(queue: string, ...bodies: string[]) {
    for (const body of bodies) this.publish("", queue, body);
    await this.connection.run.settle();
  }

  /** Gets until the queue is empty. */
  async drain(queue: string) {
    while ((await this.get(queue, true)).name === "basic.get-ok");
  }

  /** Waits until this many deliveries have come since the last `settle`. */
  async deliveries(count: number) {
    const isOurs = ({ name, channel }: Received) => channel === this.id && name === "basic.deliver";
    while (this.client.count(isOurs) < count && this.isOpen) await sleep(5);
    await this.connection.run.settle();
  }

  /** Waits until the queue has this many messages ready. */
  async untilCount(queue: string, count: number) {
    while ((await this.ask("queue.declare", { queue, passive: true })).messageCount !== count) await sleep(20);
  }

  /** Notes what came unasked. How confirms are gathered is a server's choice, so they are listed one by one. */
  noteUnasked() {
    const confirms: string[] = [];
    for (const received of this.client.take((one) => one.channel === this.id && isUnasked(one))) {
      const { name, deliveryTag, multiple } = received;
      if (name !== "basic.ack" && name !== "basic.nack") this.note(received);
      else {
        for (let tag = multiple ? 1 : deliveryTag; tag <= deliveryTag; tag++) {
          if (!multiple || !this.confirmed.has(tag)) confirms[tag] = `${confirms[tag] ?? ""}${name.slice(6)} ${tag}`;
          this.confirmed.add(tag);
        }
      }
    }
    if (confirms.length > 0) this.connection.run.lines.push(`${this.label} ${confirms.filter(Boolean).join(", ")}`);
  }

  note(received: Received, prefix = "") {
    if (received.body && received.name !== "basic.return") this.messages.push(received);
    const line = describe(received);
    this.connection.run.lines.push(`${this.label} ${line.startsWith(prefix.slice(0, -3)) ? "" : prefix}${line}`);
  }
}

/** One scenario on one server, in a virtual host of its own. */
export class Run {
  readonly lines: string[] = [];
  readonly channels: Channel[] = [];
  readonly login: Login;
  private readonly connections: Connection[] = [];
  private readonly clients: RawClient[] = [];
  constructor(private readonly server: Server) {
    this.login = { ...server, virtualHost: `judge-${randomBytes(6).toString("hex")}` };
  }

  connection(options?: Connection["options"]): Connection {
    this.connections.push(new Connection(this, options));
    return this.connections.at(-1)!;
  }

  /** A channel of the first connection. */
  channel(): Promise<Channel> {
    return (this.connections[0] ?? this.connection()).channel();
  }

  /** A socket on which nothing has been said yet. */
  rawClient(): RawClient {
    this.clients.push(new RawClient(this.server.port));
    return this.clients.at(-1)!;
  }

  note(received: Received) {
    this.lines.push(describe(received));
  }

  /** Waits until the server has done all that follows from what was sent, and notes what each channel got. */
  async settle() {
    const refusals = new Map<Channel, Received>();
    for (const pauseMs of [this.server.settleMs, 0]) {
      const open = this.channels.filter(({ isOpen }) => isOpen);
      const answers = await Promise.all(open.map((channel) => channel.ask("channel.flow", { active: true })));
      for (const [index, answer] of answers.entries()) {
        if (answer.name !== "channel.flow-ok") refusals.set(open[index]!, answer);
      }
      if (pauseMs) await sleep(pauseMs);
    }
    for (const channel of this.channels) {
      channel.noteUnasked();
      if (refusals.has(channel)) channel.note(refusals.get(channel)!);
    }
    if (this.lines.at(-1) !== "-") this.lines.push("-");
  }

  /** Returns a line for each thing that the clients saw. */
  async play(scenario: Scenario): Promise<string[]> {
    await this.server.createVirtualHost?.(this.login.virtualHost);
    try {
      await scenario(this);
      await this.settle();
      return this.lines;
    } finally {
      for (const client of this.clients) client.socket.destroy();
      await Promise.all(this.connections.map((connection) => connection.close()));
    }
  }
}
