import { ByteWriter } from "../../domain/amqp/byte-writer.ts";
import { BASIC_CLASS, type Content, FRAME_END, FRAME_OVERHEAD, FRAME_TYPE } from "./frames.ts";
import { writeMethod } from "./method-codec.ts";
import type { FieldsOf, MethodName } from "./methods.ts";

/** Writes frames one after another into one buffer. */
export class FrameWriter extends ByteWriter {
  frameMax: number;

  constructor(frameMax: number) {
    super();
    this.frameMax = frameMax;
  }

  method<Name extends MethodName>(channel: number, name: Name, fields: Partial<FieldsOf<Name>>): void {
    const sizeAt = this.beginFrame(FRAME_TYPE.method, channel);
    writeMethod(this, name, fields);
    this.endFrame(sizeAt);
  }

  /** The properties go in one frame however large they are: AMQP cannot split them. */
  content(channel: number, { properties, body }: Content): void {
    const partBytes = this.frameMax - FRAME_OVERHEAD;
    this.reserve(12 + properties.length + body.length + FRAME_OVERHEAD * (2 + Math.floor(body.length / partBytes)));
    const sizeAt = this.beginFrame(FRAME_TYPE.header, channel);
    this.short(BASIC_CLASS);
    this.short(0);
    this.longLong(body.length);
    this.raw(properties);
    this.endFrame(sizeAt);
    for (let start = 0; start < body.length; start += partBytes) {
      const partSizeAt = this.beginFrame(FRAME_TYPE.body, channel);
      this.raw(body, start, Math.min(start + partBytes, body.length));
      this.endFrame(partSizeAt);
    }
  }

  heartbeat(): void {
    this.endFrame(this.beginFrame(FRAME_TYPE.heartbeat, 0));
  }

  private beginFrame(type: number, channel: number): number {
    this.octet(type);
    this.short(channel);
    return this.beginSized();
  }

  private endFrame(sizeAt: number): void {
    this.endSized(sizeAt);
    this.octet(FRAME_END);
  }
}
