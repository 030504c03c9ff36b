import { once } from "node:events";
import net from "node:net";
import { freePort } from "../test/support/free-port.ts";

/** The network between the nodes and one database, on which things can go wrong. */
export interface FaultyProxy {
  port: number;
  /** Resets every connection. */
  cut(): void;
  /**
   * Connections stop carrying bytes for good, and neither end is told, not even when the other closes.
   * With `keep`, that many of the oldest are spared.
   */
  halfOpen(keep?: number): void;
  /** While it is on, new connections are half-open from the start. */
  swallowNew(on: boolean): void;
  /** New connections go to that port. Open ones stay where they are, as when a DNS name moves. */
  moveTo(port: number): void;
  close(): Promise<void>;
}

export async function startProxy(firstPort: number): Promise<FaultyProxy> {
  let targetPort = firstPort;
  const sockets = new Set<net.Socket>();
  const flowing = new Set<[net.Socket, net.Socket]>();
  let swallowing = false;

  function track(socket: net.Socket): net.Socket {
    sockets.add(socket);
    return socket.on("error", () => {}).once("close", () => sockets.delete(socket));
  }

  const server = net.createServer({ noDelay: true, allowHalfOpen: true }, (near) => {
    track(near);
    if (swallowing) return void near.resume();
    const far = track(net.connect({ port: targetPort, host: "127.0.0.1", noDelay: true, allowHalfOpen: true }));
    const pair: [net.Socket, net.Socket] = [near, far];
    flowing.add(pair);
    near.pipe(far).pipe(near);
    const closeBoth = (): void => {
      if (flowing.delete(pair)) for (const end of pair) end.destroy();
    };
    for (const end of pair) end.once("close", closeBoth);
  });
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1"), "listening");

  function cut(): void {
    for (const socket of sockets) socket.destroy();
  }

  return {
    port,
    cut,
    halfOpen(keep = 0): void {
      for (const pair of [...flowing].slice(keep)) {
        flowing.delete(pair);
        for (const end of pair) end.unpipe().resume();
      }
    },
    swallowNew(on: boolean): void {
      swallowing = on;
    },
    moveTo(next: number): void {
      targetPort = next;
    },
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      cut();
      await closed;
    },
  };
}
