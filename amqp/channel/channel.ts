import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { MethodName } from "../wire/methods.ts";
import { closeFields, closesOnlyChannel } from "../wire/replies.ts";
import { Assembler, type Command } from "./assembler.ts";
import type { ConnectionLink } from "./link.ts";
import { OpenChannel } from "./open-channel.ts";

interface Step {
  run(): Promise<void> | undefined;
  bytes: number;
  next?: Step;
}

/** One channel number of a connection. It runs commands strictly in order, and opens and closes. */
export class Channel {
  /** Undefined while it is closed or closing. */
  open: OpenChannel | undefined;
  private readonly link: ConnectionLink;
  private readonly id: number;
  private readonly assembler: Assembler;
  private readonly onClosed: () => void;
  /** It has refused something. Until the client agrees to the close, all else that arrives is ignored. */
  private isClosing = false;
  /** The client has closed it. Another of its threads may have sent more before it knew, which is ignored. */
  private isClosedByClient = false;
  private isAbandoned = false;
  private isBusy = false;
  private first: Step | undefined;
  private last: Step | undefined;

  constructor(link: ConnectionLink, id: number, onClosed: () => void) {
    this.link = link;
    this.id = id;
    this.onClosed = onClosed;
    this.assembler = new Assembler(link.memory, link.queues.options.maxBodyBytes);
  }

  onFrame(type: number, payload: ByteReader): void {
    const size = payload.remaining;
    const { isInPublish } = this.assembler;
    let command: Command | undefined;
    try {
      command = this.assembler.take(type, payload);
    } catch (error) {
      this.link.close(this.link.refusalFor(error), isInPublish ? "basic.publish" : undefined);
    }
    if (!command) return;
    if (!this.isBusy) this.watch(this.run(command));
    else {
      const waiting = command;
      const bytes = command.name === "basic.publish" ? command.body.length + command.properties.length : size;
      this.enqueue(() => this.run(waiting), bytes + AMQP_LIMITS.overheadBytes);
    }
  }

  /** For a connection that ends. What has already arrived is still stored. */
  end(lost: boolean): Promise<void> {
    this.isAbandoned = lost;
    void this.open?.consumers.stopAll();
    return new Promise((resolve) => this.enqueue(() => this.shut(lost).then(resolve)));
  }

  private enqueue(run: Step["run"], bytes = 0): void {
    if (!this.isBusy) {
      this.watch(run());
      return;
    }
    const step = { run, bytes };
    this.link.memory.addBacklog(bytes);
    if (this.last) this.last.next = step;
    else this.first = step;
    this.last = step;
  }

  private watch(running: Promise<void> | undefined): void {
    this.isBusy = running !== undefined;
    running?.then(() => this.runWaiting());
  }

  private runWaiting(): void {
    let running: Promise<void> | undefined;
    for (let step = this.first; step && !running; step = this.first) {
      this.first = step.next;
      if (!this.first) this.last = undefined;
      running = step.run();
      this.link.memory.addBacklog(-step.bytes);
    }
    this.watch(running);
    if (!running) this.leaveIfClosed();
  }

  private leaveIfClosed(): void {
    if (!this.open && !this.isClosing && !this.isBusy && !this.assembler.isInPublish) this.onClosed();
  }

  /** It never throws or rejects. */
  private run(command: Command): Promise<void> | undefined {
    const { name } = command;
    try {
      if (name.startsWith("channel.") && name !== "channel.flow") return this.runLifecycle(name);
      if (this.isClosing || this.isClosedByClient) return undefined;
      if (this.isAbandoned && (name === "basic.get" || name === "basic.consume")) return undefined;
      if (!this.open) throw new Refusal("CHANNEL_ERROR", "expected 'channel.open'");
      return this.open.run(command)?.catch((error: unknown) => this.refuse(error, name));
    } catch (error) {
      return this.refuse(error, name);
    }
  }

  private runLifecycle(name: MethodName): Promise<void> | undefined {
    const { link, id } = this;
    if (name === "channel.close") {
      this.isClosedByClient = true;
      return this.shut(false).then(() => link.transport.send(id, "channel.close-ok", {}));
    }
    if (name === "channel.flow-ok") return undefined;
    if (name === "channel.close-ok") {
      this.isClosing = false;
      return Promise.resolve();
    }
    if (name !== "channel.open") throw new Refusal("COMMAND_INVALID", "unimplemented method");
    if (this.open) throw new Refusal("CHANNEL_ERROR", "second 'channel.open' seen");
    const open: OpenChannel = new OpenChannel(link, id, (error) => this.refusePublish(open, error));
    this.open = open;
    this.isClosing = this.isClosedByClient = false;
    link.transport.send(id, "channel.open-ok", {});
    return undefined;
  }

  /** The refusal of a publish comes out of its batch. It goes ahead of the commands that have arrived since. */
  private refusePublish(open: OpenChannel, error: unknown): void {
    const refusal = this.link.refusalFor(error);
    if (this.open !== open) {
      // The client is closing the channel, and must still learn that its message was not stored.
      if (!this.isClosing) this.tell(refusal, "basic.publish");
      return;
    }
    const run = (): Promise<void> | undefined => this.refuse(refusal, "basic.publish");
    if (!this.isBusy) this.enqueue(run);
    else {
      this.first = { run, bytes: 0, next: this.first };
      this.last ??= this.first;
    }
  }

  private async refuse(error: unknown, method: MethodName): Promise<void> {
    const refusal = this.link.refusalFor(error);
    if (this.isClosing) return;
    this.isClosing = true;
    if (closesOnlyChannel(refusal)) await this.shut(false);
    this.tell(refusal, method);
  }

  private tell(refusal: Refusal, method: MethodName): void {
    this.isClosing = true;
    if (closesOnlyChannel(refusal)) this.link.transport.send(this.id, "channel.close", closeFields(refusal, method));
    else this.link.close(refusal, method);
  }

  /** It never rejects. After a failure the connection is closed, whose end clears up the consumers that are left. */
  private async shut(lost: boolean): Promise<void> {
    const { open, link } = this;
    this.open = undefined;
    await open?.close(lost).catch((error: unknown) => link.close(link.refusalFor(error)));
  }
}
