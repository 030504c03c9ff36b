import type { Socket } from "node:net";
import type { Broker } from "../../broker/broker.ts";
import { changeActor } from "../../broker/queues/node/caller.ts";
import type { ConnectionActivity } from "../../broker/queues/node/connections.ts";
import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { AMQP_LIMITS } from "../socket/limits.ts";
import type { NodeMemory } from "../socket/memory.ts";
import { Transport } from "../socket/transport.ts";
import { FrameReader } from "../wire/frame-reader.ts";
import { FRAME_TYPE, OLD_PROTOCOL_HEADER, PROTOCOL_HEADER } from "../wire/frames.ts";
import { readMethod } from "../wire/method-codec.ts";
import type { Method, MethodName } from "../wire/methods.ts";
import { closeFields, toRefusal } from "../wire/replies.ts";
import { FlowControl } from "./flow-control.ts";
import { Handshake, type Login, unexpectedMethod } from "./handshake.ts";
import { clientFacts, hasCapability, START } from "./login.ts";
import { Session } from "./session.ts";
import type { VirtualHost } from "./virtual-host.ts";

/** What the connections of one node share. */
export interface Door {
  broker: Broker;
  memory: NodeMemory;
  virtualHost(topic: string): VirtualHost;
}

/** One socket, from its protocol header to its end. */
export class Connection {
  readonly transport: Transport;
  readonly flow: FlowControl;
  /** Resolves when the socket is closed and all that the client left is cleared up. */
  readonly ended: Promise<void>;
  session: Session | undefined;
  private readonly socket: Socket;
  private readonly door: Door;
  private readonly handshake: Handshake;
  private reader: FrameReader | undefined;
  private header = Buffer.alloc(0);
  private ending: Promise<void> | undefined;
  /** The time left for the handshake or the close. */
  private patienceMs: number = AMQP_LIMITS.handshakeMs;
  private unwatchToken: (() => void) | undefined;

  constructor(socket: Socket, door: Door) {
    this.socket = socket;
    this.door = door;
    this.transport = new Transport(socket, () => this.session?.offerRoom());
    this.flow = new FlowControl(socket, this.transport, door.memory);
    this.handshake = new Handshake(this.transport, door.broker.authenticator);
    this.reader = new FrameReader(AMQP_LIMITS.frameMaxBeforeLogin, (type, channel, payload) =>
      this.onFrame(type, channel, payload),
    );
    socket.on("data", (chunk: Buffer) => this.onData(chunk)).on("error", () => {});
    this.ended = new Promise((resolve) => socket.once("close", () => resolve(this.end(true))));
  }

  tick(ms: number): void {
    const blocked = this.flow.tick(ms);
    if (blocked)
      this.door.broker.troubles.report({ reason: "overloaded", detail: `AMQP publishers are blocked. ${blocked}` });
    this.session?.offerRoom();
    this.patienceMs -= ms;
    if (this.patienceMs < 0 || this.flow.isClientSilent) this.drop();
  }

  /** Ends it without a word. */
  drop(): void {
    this.socket.destroy();
  }

  /** With `lost` false, what the client holds is released and not failed. */
  close(refusal: Refusal, method?: MethodName, lost = true): void {
    if (this.ending) return;
    const tell = (): void => this.sayLast("connection.close", closeFields(refusal, method));
    if (lost) tell();
    const ending = this.end(lost);
    if (!lost) void ending.then(tell);
  }

  private sayLast(name: "connection.close" | "connection.close-ok", fields = {}): void {
    this.transport.sendLast(name, fields);
    this.patienceMs = AMQP_LIMITS.closeMs;
  }

  private end(lost: boolean): Promise<void> {
    if (this.ending) return this.ending;
    const { session, door } = this;
    this.unwatchToken?.();
    this.ending = (session?.end(lost) ?? Promise.resolve()).catch((error: unknown) => void this.refusalFor(error));
    if (lost && session?.caller.connection.mayHold) door.virtualHost(session.caller.topic).noteLoss(this.ending);
    return this.ending;
  }

  private refusalFor(error: unknown): Refusal {
    return error instanceof Refusal
      ? error
      : toRefusal(this.door.broker.troubles.refuse(error, this.session?.caller.topic));
  }

  private onData(chunk: Buffer): void {
    try {
      const unread = this.reader?.push(this.header.length < PROTOCOL_HEADER.length ? this.takeHeader(chunk) : chunk);
      if (unread) this.socket.pause().unshift(unread);
    } catch (error) {
      this.reader = undefined;
      this.close(this.refusalFor(error));
    }
    this.flow.afterRead(chunk.length);
  }

  /** Returns the rest of the chunk. A client of another protocol is told which one this is. */
  private takeHeader(chunk: Buffer): Buffer {
    const missing = PROTOCOL_HEADER.length - this.header.length;
    this.header = Buffer.concat([this.header, chunk.subarray(0, missing)]);
    if (this.header.equals(PROTOCOL_HEADER) || this.header.equals(OLD_PROTOCOL_HEADER))
      this.transport.send(0, "connection.start", START);
    else if (this.header.length === PROTOCOL_HEADER.length) {
      this.reader = undefined;
      this.socket.end(PROTOCOL_HEADER);
      return chunk.subarray(0, 0);
    }
    return chunk.subarray(missing);
  }

  private onFrame(type: number, channel: number, payload: ByteReader): void {
    if (channel === 0 && type === FRAME_TYPE.method) this.onMethod(readMethod(payload));
    else if (this.ending || (channel === 0 && type === FRAME_TYPE.heartbeat)) return;
    else if (type >= FRAME_TYPE.method && type <= FRAME_TYPE.body && channel !== 0 && this.session) {
      this.session.onFrame(type, channel, payload);
    } else if (Object.values<number>(FRAME_TYPE).includes(type)) {
      throw new Refusal("UNEXPECTED_FRAME", `a frame of type ${type} cannot come on channel ${channel} now`);
    } else throw new Refusal("FRAME_ERROR", `there is no frame type ${type}`);
  }

  private onMethod(method: Method): void {
    if (method.name === "connection.close") {
      // Some clients close the socket only after the server has, and others fail if the server is first.
      void this.end(false).then(() => this.sayLast("connection.close-ok"));
    } else if (this.ending) {
      if (method.name === "connection.close-ok") this.socket.end();
    } else {
      const running = this.run(method).catch((error: unknown) => this.refuse(this.refusalFor(error), method.name));
      if (!this.session) void this.readAfter(running);
    }
  }

  /** A client need not wait for the answer to a step of its login, so what it has sent since waits here. */
  private async readAfter(step: Promise<void>): Promise<void> {
    const { reader, socket } = this;
    if (!reader) return;
    reader.isPaused = true;
    await step;
    reader.isPaused = false;
    socket.resume();
  }

  private refuse(refusal: Refusal, method: MethodName): void {
    if (method !== "connection.start-ok" || refusal.reply !== "ACCESS_REFUSED") this.close(refusal, method);
    else if (hasCapability(this.handshake.clientProperties, "authentication_failure_close")) this.close(refusal);
    else this.drop();
  }

  private async run(method: Method): Promise<void> {
    if (!this.session) {
      const login = await this.handshake.take(method);
      return login && this.open(login);
    }
    if (method.name !== "connection.update-secret") throw unexpectedMethod("running");
    const token = method.newSecret.toString();
    const isTaken = await changeActor(this.door.broker.authenticator, this.session.caller, token);
    if (isTaken && !this.ending) this.watchToken(token);
    this.transport.send(0, "connection.update-secret-ok", {});
  }

  private async open(login: Login): Promise<void> {
    const { socket, transport, flow, door } = this;
    const { queues } = door.broker;
    const facts = clientFacts(login.clientProperties, login.user === login.token ? "" : login.user, socket);
    const describe = (): ConnectionActivity => ({ ...session.describe(), blocked: flow.isBlocked });
    const caller = await queues.connections.admit(login.actor, login.virtualHost, facts);
    const { pendingWrites, clearedUp } = door.virtualHost(caller.topic);
    await clearedUp;
    if (this.ending) return;
    const session = new Session({
      ...{ queues, caller, transport, node: door.memory, memory: flow.memory, channelMax: login.channelMax },
      pendingWrites,
      wantsCancelNotices: hasCapability(login.clientProperties, "consumer_cancel_notify"),
      refusalFor: (error) => this.refusalFor(error),
      close: (refusal, method) => this.close(refusal, method),
    });
    queues.connections.add(caller, { describe, close: (refusal) => this.close(refusal, undefined, false) });
    this.session = session;
    this.patienceMs = Number.POSITIVE_INFINITY;
    if (this.reader) this.reader.frameMax = AMQP_LIMITS.frameMax;
    transport.frames.frameMax = login.frameMax;
    flow.heartbeatMs = login.heartbeat * 1000;
    flow.wantsBlockedNotices = hasCapability(login.clientProperties, "connection.blocked");
    this.watchToken(login.token);
    transport.send(0, "connection.open-ok", {});
  }

  private watchToken(token: string): void {
    const revoked = new Refusal(
      "CONNECTION_FORCED",
      "the token has been revoked or has expired; ask an admin for another",
    );
    this.unwatchToken?.();
    this.unwatchToken = this.door.broker.revocations.watch(token, () => this.close(revoked, undefined, false));
  }
}
