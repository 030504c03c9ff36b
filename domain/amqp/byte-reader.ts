import { isUtf8 } from "node:buffer";
import { Refusal } from "./refusal.ts";

/** Reads AMQP's big-endian values. No declared length is trusted: reading past the end is a frame error. */
export class ByteReader {
  readonly bytes: Buffer;
  offset: number;
  private readonly end: number;

  constructor(bytes: Buffer, offset = 0, end = bytes.length) {
    this.bytes = bytes;
    this.offset = offset;
    this.end = end;
  }

  get remaining(): number {
    return this.end - this.offset;
  }

  get isAtEnd(): boolean {
    return this.offset === this.end;
  }

  /** Passes over `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.offset;
    if (length > this.end - start) throw new Refusal("FRAME_ERROR", "a field is longer than the frame that holds it");
    this.offset += length;
    return start;
  }

  octet(): number {
    return this.bytes[this.skip(1)] as number;
  }

  short(): number {
    return this.bytes.readUInt16BE(this.skip(2));
  }

  long(): number {
    return this.bytes.readUInt32BE(this.skip(4));
  }

  /** For sizes and delivery tags. Above 2^53 it is rounded, and still far above any real one. */
  longLong(): number {
    return this.long() * 2 ** 32 + this.long();
  }

  /** Bytes that are not UTF-8 become U+FFFD. */
  shortString(): string {
    const start = this.skip(this.octet());
    return start === this.offset ? "" : this.bytes.toString("utf8", start, this.offset);
  }

  /** A short string that must be UTF-8, because two different names may not read alike. */
  name(): string {
    const start = this.offset + 1;
    const text = this.shortString();
    if (text.includes("\uFFFD") && !isUtf8(this.bytes.subarray(start, this.offset))) {
      throw new Refusal("FRAME_ERROR", "Malformed UTF-8 in shortstr");
    }
    return text;
  }

  /** A view, not a copy. */
  longString(): Buffer {
    return this.bytes.subarray(this.skip(this.long()), this.offset);
  }

  /** All that is left, as a view. */
  rest(): Buffer {
    return this.bytes.subarray(this.skip(this.remaining), this.end);
  }

  /** A reader of the part that a 32-bit length announces. */
  sized(): ByteReader {
    return new ByteReader(this.bytes, this.skip(this.long()), this.offset);
  }

  expectEnd(): void {
    if (!this.isAtEnd) throw new Refusal("FRAME_ERROR", "the frame has bytes after its last field");
  }
}
