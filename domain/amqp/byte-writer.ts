const EMPTY = Buffer.alloc(0);
const FIRST_CAPACITY = 256;
const MAX_SHORT_STRING = 255;

/** Writes AMQP's big-endian values into one growing buffer. It holds no memory while it is empty. */
export class ByteWriter {
  bytes: Buffer = EMPTY;
  length = 0;

  /** Makes room for `count` more bytes at once, which spares the copies of growing step by step. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.length + count, this.bytes.length * 2, FIRST_CAPACITY));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  /** Adds `count` bytes for the caller to fill, and returns where they start. It may replace `bytes`. */
  extend(count: number): number {
    this.reserve(count);
    this.length += count;
    return this.length - count;
  }

  octet(value: number): void {
    const at = this.extend(1);
    this.bytes[at] = value;
  }

  short(value: number): void {
    const at = this.extend(2);
    this.bytes.writeUInt16BE(value, at);
  }

  long(value: number): void {
    const at = this.extend(4);
    this.bytes.writeUInt32BE(value, at);
  }

  longLong(value: number): void {
    this.long(Math.floor(value / 2 ** 32));
    this.long(value % 2 ** 32);
  }

  /** Text over 255 bytes is cut after a whole character. */
  shortString(text: string): void {
    this.reserve(1 + MAX_SHORT_STRING);
    const written = text === "" ? 0 : this.bytes.write(text, this.length + 1, MAX_SHORT_STRING);
    this.bytes[this.length] = written;
    this.length += 1 + written;
  }

  longString(bytes: Buffer): void {
    this.long(bytes.length);
    this.raw(bytes);
  }

  raw(bytes: Buffer, start = 0, end = bytes.length): void {
    const at = this.extend(end - start);
    if (start === 0 && end === bytes.length) this.bytes.set(bytes, at);
    else bytes.copy(this.bytes, at, start, end);
  }

  /** Begins a part that a 32-bit length announces. Give the result to `endSized`. */
  beginSized(): number {
    return this.extend(4);
  }

  endSized(lengthAt: number): void {
    this.bytes.writeUInt32BE(this.length - lengthAt - 4, lengthAt);
  }

  /** Returns what was written, and starts anew. */
  take(): Buffer {
    const written = this.bytes.subarray(0, this.length);
    this.bytes = EMPTY;
    this.length = 0;
    return written;
  }
}
