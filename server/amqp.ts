import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { AmqpListener, type ListenOptions } from "../amqp/listener.ts";
import type { Broker } from "../broker/broker.ts";
import { checkAddress, listenError, localUrl } from "./address.ts";
import type { Settings } from "./settings.ts";
import { StartupError } from "./startup-error.ts";

const PORT_SETTING = "--amqp-port or GLASSMQ_AMQP_PORT";

async function readCredentials({ amqpTlsCert, amqpTlsKey }: Settings): Promise<ListenOptions["tls"]> {
  if (amqpTlsCert === undefined && amqpTlsKey === undefined) return undefined;
  if (amqpTlsCert === undefined || amqpTlsKey === undefined) {
    throw new StartupError("TLS for AMQP needs both GLASSMQ_AMQP_TLS_CERT and GLASSMQ_AMQP_TLS_KEY.");
  }
  try {
    const credentials = { cert: await readFile(amqpTlsCert), key: await readFile(amqpTlsKey) };
    createSecureContext(credentials);
    return credentials;
  } catch (error) {
    const cure = "GLASSMQ_AMQP_TLS_CERT and GLASSMQ_AMQP_TLS_KEY must name PEM files of a certificate and its key";
    throw new StartupError(`${cure}, without a passphrase: ${(error as Error).message}.`);
  }
}

/** Checks the AMQP settings before a database is started for nothing. Nothing, if AMQP is off. */
export async function planAmqp(settings: Settings): Promise<ListenOptions | undefined> {
  const { host, amqpPort } = settings;
  if (amqpPort === undefined) return undefined;
  return { host, tls: await readCredentials(settings), port: await checkAddress(host, amqpPort, PORT_SETTING) };
}

export async function startAmqp(
  broker: Broker,
  options: ListenOptions,
): Promise<{ url: string; stop(): Promise<void> }> {
  const { host, port, tls } = options;
  const listener = new AmqpListener(broker);
  await listener.listen(options).catch((error: unknown) => {
    throw listenError(error, host, port, PORT_SETTING);
  });
  return { url: localUrl(host, port, tls ? "amqps" : "amqp"), stop: () => listener.stop() };
}
