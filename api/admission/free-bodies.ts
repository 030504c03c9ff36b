// Left to the garbage collector, the bodies of a flood force several full collections a second, and still take over 100 MB.
import type { Readable } from "node:stream";
import { MessageChannel } from "node:worker_threads";

/** Memory that is transferred to a closed port is freed at once. */
const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** Nothing may use the bytes afterwards. Those that share their memory with others are left alone. */
export function free({ buffer, length }: Buffer): void {
  if (length > 0 && length === buffer.byteLength) nowhere.postMessage(null, [buffer as ArrayBuffer]);
}

/** Reads and frees the rest of a refused request, unless something else is reading it. */
export function discardBody(request: Readable): void {
  if (request.listenerCount("data") === 0) request.on("data", free).resume();
}
