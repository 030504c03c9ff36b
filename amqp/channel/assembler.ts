import type { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import type { ConnectionMemory } from "../socket/memory.ts";
import { BASIC_CLASS, type Content, FRAME_TYPE } from "../wire/frames.ts";
import { readMethod } from "../wire/method-codec.ts";
import type { Method, MethodName } from "../wire/methods.ts";

/** `size` is what the client declared. A body over the limit is left out, and the publish is refused. */
export type Publish = Method<"basic.publish"> & Content & { size: number };

export type Command = Method<Exclude<MethodName, "basic.publish">> | Publish;

/**
 * Up to this size, a body over the limit is read to its end and dropped before it is refused. A client can hang if its
 * channel is closed while it still writes.
 */
const LARGEST_AWAITED_BYTES = 128 * 1024 * 1024;
const EMPTY = Buffer.alloc(0);

function unexpected(detail: string): Refusal {
  return new Refusal("UNEXPECTED_FRAME", detail);
}

/** Joins the frames of one channel into commands: a method, and for a publish its properties and its body. */
export class Assembler {
  private readonly memory: ConnectionMemory;
  private readonly maxBodyBytes: number;
  private publish: Publish | undefined;
  /** Of the body that is arriving. */
  private missingBytes = 0;
  private heldBytes = 0;

  constructor(memory: ConnectionMemory, maxBodyBytes: number) {
    this.memory = memory;
    this.maxBodyBytes = maxBodyBytes;
  }

  get isInPublish(): boolean {
    return this.publish !== undefined || this.missingBytes > 0;
  }

  /** Returns the command that the frame completes, if it does. */
  take(type: number, payload: ByteReader): Command | undefined {
    // A client may break off a body that has been refused for its size.
    if (!this.publish && type !== FRAME_TYPE.body) this.missingBytes = 0;
    if (this.missingBytes > 0) {
      if (type !== FRAME_TYPE.body) throw unexpected("expected content body, got non content body frame instead");
      return this.takeBody(payload.rest());
    }
    if (this.publish) {
      if (type === FRAME_TYPE.header) return this.takeHeader(this.publish, payload);
      throw unexpected("expected content header for class 60, got non content header frame instead");
    }
    if (type !== FRAME_TYPE.method) throw unexpected("expected method frame, got non method frame instead");
    const method = readMethod(payload);
    if (method.name !== "basic.publish") return method;
    const { name, reserved, exchange, routingKey, mandatory, immediate } = method;
    this.publish = {
      name,
      reserved,
      exchange,
      routingKey,
      mandatory,
      immediate,
      properties: EMPTY,
      body: EMPTY,
      size: 0,
    };
    return undefined;
  }

  private takeHeader(publish: Publish, payload: ByteReader): Publish | undefined {
    const classId = payload.short();
    if (classId !== BASIC_CLASS)
      throw unexpected(`expected content header for class 60, got one for class ${classId} instead`);
    payload.skip(2);
    publish.size = this.missingBytes = payload.longLong();
    // A copy, since a view would keep its whole chunk for as long as the body is missing.
    publish.properties = Buffer.from(payload.rest());
    if (publish.size === 0 || publish.size > LARGEST_AWAITED_BYTES) return this.finish();
    this.heldBytes = (this.isTooLarge(publish) ? 0 : publish.size) + publish.properties.length;
    this.memory.hold(this.heldBytes);
    return undefined;
  }

  private takeBody(part: Buffer): Publish | undefined {
    const { publish } = this;
    if (part.length > this.missingBytes) throw new Refusal("FRAME_ERROR", "a body is longer than its header says");
    this.missingBytes -= part.length;
    if (!publish) return undefined;
    if (!this.isTooLarge(publish)) this.keep(publish, part);
    return this.missingBytes === 0 ? this.finish() : undefined;
  }

  private keep(publish: Publish, part: Buffer): void {
    if (part.length === publish.size) publish.body = part;
    else {
      if (publish.body === EMPTY) publish.body = Buffer.allocUnsafe(publish.size);
      part.copy(publish.body, publish.size - this.missingBytes - part.length);
    }
  }

  private isTooLarge({ size }: Publish): boolean {
    return size > this.maxBodyBytes;
  }

  private finish(): Publish | undefined {
    const { publish } = this;
    this.memory.hold(-this.heldBytes);
    this.heldBytes = 0;
    this.publish = undefined;
    return publish;
  }
}
