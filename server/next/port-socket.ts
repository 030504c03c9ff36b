import { Duplex } from "node:stream";
import type { MessagePort } from "node:worker_threads";

/** Sent back for each chunk, once the reader wants more. */
const MORE = null;

/** A connection between two threads. Unlike a port or a socket file, no other program can reach it or remove it. */
export function socketOver(port: MessagePort): Duplex {
  let written: (() => void) | undefined;
  let owesMore = false;
  const socket = new Duplex({
    allowHalfOpen: false,
    read(): void {
      if (owesMore) port.postMessage(MORE);
      owesMore = false;
    },
    write(chunk: Buffer, _encoding, done): void {
      written = done;
      // A Buffer is a view of a larger block, all of which would be copied.
      port.postMessage(new Uint8Array(chunk));
    },
    final(done): void {
      port.close();
      done();
    },
    destroy(error, done): void {
      port.close();
      done(error);
    },
  });
  port.on("message", (chunk: Uint8Array | typeof MORE) => {
    if (chunk === MORE) return written?.();
    owesMore = true;
    socket.push(chunk);
  });
  port.once("close", () => socket.once("end", () => socket.destroy()).push(null));
  return socket;
}
