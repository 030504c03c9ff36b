import { once } from "node:events";
import net, { type AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/**
 * A port that refuses connections at each address, and that the test holds until it ends, so nothing else is reached
 * there. It is the near end of a connection to a server of its own.
 */
export async function refusingPort(addresses: string[] = ["127.0.0.1"]): Promise<number> {
  const server = net.createServer((socket) => socket.resume());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  let localPort = 0;
  for (const localAddress of addresses) {
    const socket = net.connect({ host: "127.0.0.1", port, localAddress, localPort });
    onTestFinished(() => void socket.end());
    await once(socket, "connect");
    localPort = socket.localPort!;
  }
  return localPort;
}
