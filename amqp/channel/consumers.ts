import { addConsumer } from "../../broker/queues/messages/consume.ts";
import type { DeliveredMessage } from "../../broker/queues/messages/delivered.ts";
import type { Consumer, Receiver } from "../../broker/queues/messages/receiver.ts";
import { DIRECT_REPLY_TO, generatedName } from "../../broker/queues/topology/names.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { Method } from "../wire/methods.ts";
import type { ConnectionLink } from "./link.ts";
import type { Prefetch, Unacked, UnackedDelivery } from "./unacked.ts";

/** A `basic.qos` that no `basic.consume` follows within this time was meant for the consumers that already run. */
const QOS_FOR_NEXT_CONSUMER_MS = 250;

interface ChannelConsumer extends Prefetch {
  tag: string;
  noAck: boolean;
  /** 0 is no limit. */
  limit: number;
  consumer?: Consumer;
}

const roomOf = (limit: number, used: number): number => (limit === 0 ? Number.POSITIVE_INFINITY : limit - used);

/** A channel's consumers, and how many more deliveries each may be sent. */
export class ChannelConsumers {
  /** The queue behind `amq.rabbitmq.reply-to`, while the channel consumes that. */
  replyQueue: string | null = null;
  private readonly link: ConnectionLink;
  private readonly channel: number;
  private readonly unacked: Unacked;
  private readonly byTag = new Map<string, ChannelConsumer>();
  private readonly shared = { limit: 0, used: 0 };
  private nextLimit = 0;
  private qosTimer: NodeJS.Timeout | undefined;
  private qosReachesRunning = false;

  constructor(link: ConnectionLink, channel: number, unacked: Unacked) {
    this.link = link;
    this.channel = channel;
    this.unacked = unacked;
  }

  describe(): { queue: string; tag: string; prefetch: number; unacked: number }[] {
    return [...this.byTag.values()].flatMap(({ consumer, tag, limit, noAck, used }) =>
      consumer ? { queue: consumer.queue, tag, prefetch: noAck ? 0 : limit || this.shared.limit, unacked: used } : [],
    );
  }

  /**
   * In RabbitMQ a prefetch is for the consumers that start after it, and libraries use that to give each its own.
   * Celery, when the server is not RabbitMQ, expects it to reach those that run. What follows tells the two apart.
   */
  setPrefetch(count: number, global: boolean): void {
    this.shared.limit = global ? count : 0;
    if (!global) this.nextLimit = count;
    const reachRunning = (): void => {
      this.qosTimer = undefined;
      this.qosReachesRunning = true;
      for (const running of this.byTag.values()) running.limit = this.nextLimit;
      this.wake();
    };
    if (global || this.byTag.size === 0) this.wake();
    else if (this.qosReachesRunning) reachRunning();
    else this.qosTimer ??= setTimeout(reachRunning, QOS_FOR_NEXT_CONSUMER_MS);
  }

  /** It gets nothing before `wake`. Returns its tag. */
  async add(method: Method<"basic.consume">): Promise<string> {
    const { queues, caller, totals } = this.link;
    const { queue, noAck, exclusive } = method;
    const tag = method.consumerTag || generatedName("amq.ctag-");
    this.forgetQos();
    if (this.byTag.has(tag)) throw new Refusal("NOT_ALLOWED", `attempt to reuse consumer tag '${tag}'`);
    if (totals.consumers >= AMQP_LIMITS.consumersPerConnection) {
      throw new Refusal(
        "NOT_ALLOWED",
        `reached maximum (${totals.consumers}) of consumers per connection; open another`,
      );
    }
    const isForReplies = queue === DIRECT_REPLY_TO;
    if (isForReplies && !noAck) throw new Refusal("PRECONDITION_FAILED", "reply consumer cannot acknowledge");
    if (isForReplies && this.replyQueue) throw new Refusal("PRECONDITION_FAILED", "reply consumer already set");
    const own: ChannelConsumer = { tag, noAck, limit: this.nextLimit, used: 0 };
    const terms = { queue, noAck, exclusive, arguments: method.arguments, prefetch: own.limit || this.shared.limit };
    own.consumer = await addConsumer(queues, caller, terms, this.receiverFor(own));
    if (isForReplies) this.replyQueue = own.consumer.queue;
    this.byTag.set(tag, own);
    totals.consumers++;
    return tag;
  }

  async cancel(tag: string): Promise<void> {
    const own = this.byTag.get(tag);
    if (own && this.forget(own)) await own.consumer?.remove();
  }

  /** No delivery arrives after it has resolved. */
  async stopAll(): Promise<void> {
    this.forgetQos();
    await Promise.all([...this.byTag.values()].map(({ consumer }) => consumer?.stop()));
  }

  async removeAll(): Promise<void> {
    await Promise.all([...this.byTag.keys()].map((tag) => this.cancel(tag)));
  }

  /** Gives back the prefetch that answered deliveries took. */
  free(deliveries: readonly UnackedDelivery[]): void {
    for (const { prefetch } of deliveries) this.use(prefetch, -1);
  }

  wake(): void {
    for (const { consumer } of this.byTag.values()) consumer?.wake();
  }

  use(prefetch: Prefetch | null, count: number): void {
    this.link.totals.unacked += count;
    if (!prefetch) return;
    prefetch.used += count;
    this.shared.used += count;
  }

  private forgetQos(): void {
    clearTimeout(this.qosTimer);
    this.qosTimer = undefined;
    this.qosReachesRunning = false;
  }

  private forget(own: ChannelConsumer): boolean {
    if (this.byTag.get(own.tag) !== own) return false;
    if (own.consumer?.queue === this.replyQueue) this.replyQueue = null;
    this.link.totals.consumers--;
    own.isCancelled = true;
    return this.byTag.delete(own.tag);
  }

  private receiverFor(own: ChannelConsumer): Receiver {
    const { link, shared, channel } = this;
    return {
      roomInBytes: () => link.roomForDeliveries(),
      room: () => {
        if (own.consumer?.queue === this.replyQueue) return Number.POSITIVE_INFINITY;
        // Without acks it takes none of a shared prefetch, but as in RabbitMQ it waits while that is used up.
        if (own.noAck) return roomOf(shared.limit, shared.used) > 0 ? Number.POSITIVE_INFINITY : 0;
        const ofConnection = AMQP_LIMITS.unackedPerConnection - link.totals.unacked;
        return Math.min(roomOf(own.limit, own.used), roomOf(shared.limit, shared.used), ofConnection);
      },
      reserve: (count) => {
        if (!own.noAck) this.use(own, count);
        if (count < 0 && shared.limit > 0) queueMicrotask(() => this.wake());
      },
      receive: (message: DeliveredMessage) => {
        const deliveryTag = own.noAck ? this.unacked.nextTag() : this.unacked.add(message.held, own);
        // It goes to the back, so that consumers that share a prefetch take turns.
        if (shared.limit > 0 && this.byTag.delete(own.tag)) this.byTag.set(own.tag, own);
        const { redelivered, exchange, routingKey } = message;
        const fields = { consumerTag: own.tag, deliveryTag, redelivered, exchange, routingKey };
        link.transport.send(channel, "basic.deliver", fields, message);
      },
      queueDeleted: () => {
        if (!this.forget(own) || !link.wantsCancelNotices) return;
        link.transport.send(channel, "basic.cancel", { consumerTag: own.tag, noWait: true });
      },
    };
  }
}
