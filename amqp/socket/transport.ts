import type { Socket } from "node:net";
import { FrameWriter } from "../wire/frame-writer.ts";
import type { Content } from "../wire/frames.ts";
import type { FieldsOf, MethodName } from "../wire/methods.ts";
import { AMQP_LIMITS } from "./limits.ts";

/** The sending side of a socket. All frames that one event brings about leave in one write. */
export class Transport {
  readonly frames = new FrameWriter(AMQP_LIMITS.frameMin);
  /** Since the last write, as the listener's ticks count it. */
  idleMs = 0;
  private readonly socket: Socket;
  private readonly onWritten: () => void;
  private scheduled = false;
  private muted = false;

  constructor(socket: Socket, onWritten: () => void) {
    this.socket = socket;
    this.onWritten = onWritten;
  }

  get unsentBytes(): number {
    return this.frames.length + this.socket.writableLength;
  }

  send<Name extends MethodName>(channel: number, name: Name, fields: Partial<FieldsOf<Name>>, content?: Content): void {
    if (this.muted) return;
    this.frames.method(channel, name, fields);
    if (content) this.frames.content(channel, content);
    if (this.scheduled) return;
    this.scheduled = true;
    process.nextTick(() => this.flush());
  }

  heartbeat(): void {
    if (this.muted) return;
    this.frames.heartbeat();
    this.flush();
  }

  /** Sends the connection's last method. Nothing can follow it. */
  sendLast<Name extends MethodName>(name: Name, fields: Partial<FieldsOf<Name>>): void {
    this.send(0, name, fields);
    this.flush();
    this.muted = true;
  }

  private flush(): void {
    this.scheduled = false;
    if (this.frames.length === 0) return;
    this.idleMs = 0;
    const bytes = this.frames.take();
    if (this.socket.writable) this.socket.write(bytes, this.onWritten);
  }
}
