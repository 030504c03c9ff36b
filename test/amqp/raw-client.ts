import { EventEmitter, once } from "node:events";
import net from "node:net";
import { FrameReader } from "../../amqp/wire/frame-reader.ts";
import { FrameWriter } from "../../amqp/wire/frame-writer.ts";
import { FRAME_TYPE, PROTOCOL_HEADER } from "../../amqp/wire/frames.ts";
import { readMethod } from "../../amqp/wire/method-codec.ts";
import type { MethodName } from "../../amqp/wire/methods.ts";
import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import type { Field, FieldTable } from "../../domain/amqp/field-table.ts";
import { fieldFromJson } from "../../domain/amqp/field-values.ts";
import { decodeProperties, encodeProperties } from "../../domain/amqp/properties.ts";

export interface Login {
  port: number;
  username: string;
  password: string;
  virtualHost: string;
}

/** A method, with `channel`, and with `properties` and `body` if it carries a message. The socket's end is one too. */
export type Received = { name: MethodName | "end"; channel: number } & Record<string, any>;

const TYPED = Symbol("typed");

/** A value for `table` with the wire type that is wanted. */
export const typed = (type: Field["type"], value: unknown) => ({ [TYPED]: true, type, value }) as Field;

export const table = (values: object = {}): FieldTable =>
  new Map(Object.entries(values).map(([name, value]) => [name, value?.[TYPED] ? value : fieldFromJson(value)]));

const CAPABILITIES = { consumer_cancel_notify: true, "connection.blocked": true, authentication_failure_close: true };
const WITH_CONTENT = new Set(["basic.deliver", "basic.get-ok", "basic.return"]);

/** A client that sends whatever it is told to, valid or not, and hides nothing that comes back. */
export class RawClient extends EventEmitter {
  readonly socket: net.Socket;
  readonly writer = new FrameWriter(131_072);
  heartbeats = 0;
  largestFrame = 0;
  private readonly unread: Received[] = [];
  private readonly partial = new Map<number, Received>();

  constructor(port: number) {
    super();
    this.setMaxListeners(0);
    const reader = new FrameReader(1 << 20, (type, channel, payload) => this.onFrame(type, channel, payload));
    this.socket = net.connect({ port, host: "127.0.0.1", noDelay: true });
    this.socket.on("data", (chunk) => reader.push(chunk));
    this.socket.on("error", () => {}).on("close", () => this.receive({ name: "end", channel: 0 }));
  }

  /** Returns the last answer: `connection.open-ok`, or whatever came instead. */
  async logIn(login: Login, { start = {}, tune = {} }: { start?: object; tune?: object } = {}): Promise<Received> {
    this.socket.write(PROTOCOL_HEADER);
    await this.next(0);
    const response = Buffer.from(`\0${login.username}\0${login.password}`);
    const clientProperties = table({ capabilities: CAPABILITIES });
    const offer = await this.call(0, "connection.start-ok", {
      clientProperties,
      mechanism: "PLAIN",
      response,
      ...start,
    });
    if (offer.name !== "connection.tune") return offer;
    const agreed = { ...offer, heartbeat: 0, frameMax: offer.frameMax, ...tune };
    this.writer.frameMax = agreed.frameMax;
    this.send(0, "connection.tune-ok", agreed);
    return this.call(0, "connection.open", { virtualHost: login.virtualHost });
  }

  send(channel: number, name: MethodName, fields: Record<string, any> = {}) {
    this.writer.method(channel, name, { ...fields, arguments: table(fields.arguments) } as any);
    this.flush();
  }

  call(channel: number, name: MethodName, fields: object = {}): Promise<Received> {
    this.send(channel, name, fields);
    return this.next(channel);
  }

  publish(channel: number, fields: object, body: string | Buffer, { headers, ...properties }: any = {}) {
    this.writer.method(channel, "basic.publish", fields);
    const encoded = encodeProperties({ ...properties, headers: headers && table(headers) });
    this.writer.content(channel, { properties: encoded, body: Buffer.from(body) });
    this.flush();
  }

  /** Any frame at all. */
  frame(type: number, channel: number, payload: Buffer | number[], end = 0xce) {
    this.writer.octet(type);
    this.writer.short(channel);
    this.writer.longString(Buffer.from(payload));
    this.writer.octet(end);
    this.flush();
  }

  /** Takes the next thing that arrives on the channel and passes the test, or else sees the connection close. */
  async next(channel: number, wanted: (received: Received) => boolean = () => true): Promise<Received> {
    for (;;) {
      const [first] = this.take((received) => received.channel === channel && wanted(received), 1);
      const found = first ?? this.closing;
      if (found) return found;
      await once(this, "received");
    }
  }

  /** The server's `connection.close`, or the end of the socket. */
  closing: Received | undefined;

  take(wanted: (received: Received) => boolean, most = Number.POSITIVE_INFINITY): Received[] {
    const taken = this.unread.filter(wanted).slice(0, most);
    for (const received of taken) this.unread.splice(this.unread.indexOf(received), 1);
    return taken;
  }

  count(wanted: (received: Received) => boolean): number {
    return this.unread.filter(wanted).length;
  }

  async close() {
    if (!this.closing) await this.call(0, "connection.close", { replyCode: 200 });
    this.closing ??= { name: "end", channel: 0 };
    this.socket.destroy();
  }

  /** What is sent in one turn travels together. */
  private flush() {
    queueMicrotask(() => this.writer.length > 0 && this.socket.write(this.writer.take()));
  }

  private onFrame(type: number, channel: number, payload: ByteReader) {
    const started = this.partial.get(channel)!;
    const start = payload.offset;
    if (type === FRAME_TYPE.heartbeat) this.heartbeats++;
    else if (type === FRAME_TYPE.method) {
      const method = { ...readMethod(payload), channel };
      if (WITH_CONTENT.has(method.name)) this.partial.set(channel, method);
      else this.receive(method);
    } else {
      if (type === FRAME_TYPE.header) {
        payload.skip(4);
        started.size = payload.longLong();
        started.properties = decodeProperties(payload.rest());
        started.body = Buffer.alloc(0);
      } else started.body = Buffer.concat([started.body, payload.rest()]);
      if (started.body.length === started.size) this.receive(started);
    }
    this.largestFrame = Math.max(this.largestFrame, payload.offset - start + 8);
  }

  private receive(received: Received) {
    if (received.name === "connection.close") this.send(0, "connection.close-ok");
    if (received.name === "connection.close" || received.name === "end") this.closing ??= received;
    else this.unread.push(received);
    this.emit("received");
  }
}

export async function rawClient(login: Login, options?: Parameters<RawClient["logIn"]>[1]): Promise<RawClient> {
  const client = new RawClient(login.port);
  const answer = await client.logIn(login, options);
  if (answer.name !== "connection.open-ok") throw new Error(`Login failed: ${answer.replyText ?? answer.name}`);
  return client;
}
