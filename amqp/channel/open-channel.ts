import { getMessage } from "../../broker/queues/messages/get.ts";
import { Refusal, refused } from "../../domain/amqp/refusal.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { Method, MethodName } from "../wire/methods.ts";
import type { Command } from "./assembler.ts";
import { ChannelConsumers } from "./consumers.ts";
import type { ConnectionLink } from "./link.ts";
import { Sending } from "./sending.ts";
import { TopologyMethods } from "./topology-methods.ts";
import { Unacked } from "./unacked.ts";

/** A channel from its opening to its close: what each method does. */
export class OpenChannel {
  readonly unacked = new Unacked();
  readonly consumers: ChannelConsumers;
  private readonly link: ConnectionLink;
  private readonly id: number;
  private readonly sending: Sending;
  private readonly topology: TopologyMethods;
  private hasFailed = false;

  constructor(link: ConnectionLink, id: number, onFailure: (error: unknown) => void) {
    this.link = link;
    this.id = id;
    this.consumers = new ChannelConsumers(link, id, this.unacked);
    this.topology = new TopologyMethods(link);
    const fail = (error: unknown): void => {
      this.hasFailed = true;
      onFailure(error);
    };
    this.sending = new Sending({
      link,
      channel: id,
      unacked: this.unacked,
      consumers: this.consumers,
      onFailure: fail,
    });
  }

  /** The channel's next command must wait for the promise, if there is one. Publishes and acks have none. */
  run(command: Command): Promise<void> | undefined {
    const { sending } = this;
    switch (command.name) {
      case "basic.publish":
        return sending.publish(command);
      case "basic.ack":
        return void sending.answer(command.deliveryTag, command.multiple, "ack");
      case "basic.nack":
        return void sending.answer(command.deliveryTag, command.multiple, command.requeue ? "requeue" : "reject");
      case "basic.reject":
        return void sending.answer(command.deliveryTag, false, command.requeue ? "requeue" : "reject");
      default:
        return this.sending.writes.done().then(() => (this.hasFailed ? undefined : this.runAfterWrites(command)));
    }
  }

  /** `lost` fails what was unacknowledged; otherwise it is released. */
  async close(lost: boolean): Promise<void> {
    await this.consumers.stopAll();
    // Before the consumers go, so that a single active consumer's successor gets these first.
    await this.sending.abandon(lost ? "lost" : "release");
    await this.consumers.removeAll();
  }

  private async runAfterWrites(command: Command): Promise<void> {
    const { sending, consumers, topology } = this;
    switch (command.name) {
      case "exchange.declare":
        return this.reply(command, await topology.run(command));
      case "exchange.delete":
      case "exchange.bind":
      case "exchange.unbind":
      case "queue.declare":
      case "queue.bind":
      case "queue.unbind":
      case "queue.purge":
      case "queue.delete":
        await this.catchUp();
        return this.reply(command, await topology.run(command));
      case "basic.qos":
        if (command.prefetchSize !== 0)
          throw new Refusal("NOT_IMPLEMENTED", `prefetch_size!=0 (${command.prefetchSize})`);
        consumers.setPrefetch(command.prefetchCount, command.global);
        return this.reply(command);
      case "basic.get":
        return this.get(command);
      case "basic.consume":
        this.reply(command, {
          consumerTag: await consumers.add({ ...command, queue: topology.queueName(command.queue) }),
        });
        return consumers.wake();
      case "basic.cancel":
        await this.catchUp();
        await consumers.cancel(command.consumerTag);
        return this.reply(command, command);
      case "basic.recover":
      case "basic.recover-async":
        if (!command.requeue) throw new Refusal("NOT_IMPLEMENTED", "requeue=false");
        sending.giveBack("release");
        return command.name === "basic.recover" ? this.reply(command) : undefined;
      case "confirm.select":
        sending.selectConfirms();
        return this.reply(command);
      case "tx.select":
        sending.selectTransactions();
        return this.reply(command);
      case "tx.commit":
        await sending.commit();
        return this.reply(command);
      case "tx.rollback":
        sending.rollback();
        return this.reply(command);
      case "channel.flow":
        if (!command.active) throw new Refusal("NOT_IMPLEMENTED", "active=false");
        await this.catchUp();
        return this.reply(command, command);
      case "access.request":
        return this.reply(command, { ticket: 1 });
      case "basic.cancel-ok":
        return;
      default:
        throw new Refusal("COMMAND_INVALID", "unimplemented method");
    }
  }

  /**
   * RabbitMQ acts within microseconds, and programs count on it: they publish on one channel and look on another. So a
   * method that looks first waits for the writes that this node has received, and for the deliveries that they cause.
   */
  private async catchUp(): Promise<void> {
    const { pendingWrites, queues, caller } = this.link;
    await Promise.all([...pendingWrites].map((writes) => writes.isBehind || writes.done()));
    await queues.consumers.caughtUp(caller.topic);
  }

  private async get({ queue, noAck }: Method<"basic.get">): Promise<void> {
    const { queues, caller, transport, pendingWrites, totals } = this.link;
    const most = AMQP_LIMITS.unackedPerConnection;
    if (!noAck && totals.unacked >= most)
      throw refused(`reached maximum (${most}) of unacknowledged deliveries per connection; acknowledge sooner`);
    const get = (): ReturnType<typeof getMessage> => getMessage(queues, caller, this.topology.queueName(queue), noAck);
    const mayBeEarly = pendingWrites.size > 0;
    const got = (await get()) ?? (mayBeEarly ? await this.catchUp().then(get) : undefined);
    if (!got) return transport.send(this.id, "basic.get-empty", {});
    const deliveryTag = noAck ? this.unacked.nextTag() : this.unacked.add(got.held, null);
    if (!noAck) this.consumers.use(null, 1);
    transport.send(this.id, "basic.get-ok", { ...got, deliveryTag }, got);
  }

  private reply(command: Command, fields: object = {}): void {
    if ("noWait" in command && command.noWait) return;
    this.link.transport.send(this.id, `${command.name}-ok` as MethodName, fields);
  }
}
