import { once } from "node:events";
import net from "node:net";
import { StartupError } from "./startup-error.ts";

/** Fails at once if the address cannot be listened on, before a database is started for nothing. Returns the port. */
export async function checkAddress(host: string, port: number, setting?: string): Promise<number> {
  const probe = net.createServer((early) => early.destroy());
  try {
    await once(probe.listen(port, host), "listening");
  } catch (error) {
    throw listenError(error, host, port, setting);
  }
  const found = (probe.address() as net.AddressInfo).port;
  await once(probe.close(), "close");
  return found;
}

export function listenError(
  error: unknown,
  host: string,
  port: number,
  setting = "--port or GLASSMQ_PORT",
): StartupError {
  const { code } = error as NodeJS.ErrnoException;
  const otherPort = `choose another with ${setting}`;
  if (code === "EADDRINUSE") {
    return new StartupError(`Port ${port} on ${host} is in use. Stop what listens there, or ${otherPort}.`);
  }
  if (code === "EACCES") return new StartupError(`This user may not listen on port ${port}; ${otherPort}.`);
  return new StartupError(
    `Cannot listen on ${host} (${code}). Set GLASSMQ_HOST to an address of this machine, or to 0.0.0.0 for all of them.`,
  );
}

/** Where a program on this machine reaches a server that listens on `host`. */
export function localUrl(host: string, port: number, scheme = "http"): string {
  const reachable = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host;
  return `${scheme}://${net.isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
