import { ByteReader } from "../../domain/amqp/byte-reader.ts";
import { Refusal } from "../../domain/amqp/refusal.ts";
import { FRAME_END, FRAME_HEAD_BYTES, FRAME_OVERHEAD } from "./frames.ts";

export type FrameListener = (type: number, channel: number, payload: ByteReader) => void;

/** Cuts a stream of bytes into frames. It copies only a frame that spans chunks, and never holds more than that one. */
export class FrameReader {
  /** As in RabbitMQ, a payload may be this large, because some clients forget to subtract the frame's own 8 bytes. */
  frameMax: number;
  /** While it is set, `push` stops before the next frame. */
  isPaused = false;
  private readonly listener: FrameListener;
  /** Room for an unfinished head, or for a whole frame once its size is known. */
  private partial: Buffer | undefined;
  private filled = 0;

  constructor(frameMax: number, listener: FrameListener) {
    this.frameMax = frameMax;
    this.listener = listener;
  }

  /** Returns what a pause has left unread. After it has thrown, the stream cannot be read any further. */
  push(chunk: Buffer): Buffer | undefined {
    let offset = 0;
    while (offset < chunk.length) {
      if (this.isPaused) return chunk.subarray(offset);
      if (!this.partial && chunk.length - offset >= FRAME_HEAD_BYTES) {
        const end = offset + this.frameBytes(chunk, offset);
        if (end <= chunk.length) {
          this.emit(chunk, offset, end);
          offset = end;
          continue;
        }
      }
      offset += this.gather(chunk, offset);
    }
    return undefined;
  }

  /** Returns how many bytes it took. */
  private gather(chunk: Buffer, offset: number): number {
    this.partial ??= Buffer.allocUnsafe(FRAME_HEAD_BYTES);
    const { partial } = this;
    const copied = chunk.copy(partial, this.filled, offset);
    this.filled += copied;
    if (this.filled < partial.length) return copied;
    if (partial.length === FRAME_HEAD_BYTES) {
      this.partial = Buffer.allocUnsafe(this.frameBytes(partial, 0));
      partial.copy(this.partial);
    } else {
      this.partial = undefined;
      this.filled = 0;
      this.emit(partial, 0, partial.length);
    }
    return copied;
  }

  private frameBytes(bytes: Buffer, start: number): number {
    const size = bytes.readUInt32BE(start + 3);
    if (size > this.frameMax) {
      throw new Refusal("FRAME_ERROR", `a frame of ${size} bytes is over the frame_max of ${this.frameMax}`);
    }
    return size + FRAME_OVERHEAD;
  }

  private emit(bytes: Buffer, start: number, end: number): void {
    if (bytes[end - 1] !== FRAME_END) throw new Refusal("FRAME_ERROR", "a frame does not end where its size says");
    const payload = new ByteReader(bytes, start + FRAME_HEAD_BYTES, end - 1);
    this.listener(bytes[start] as number, bytes.readUInt16BE(start + 1), payload);
  }
}
