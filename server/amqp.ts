import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext } from "node:tls";
import { AmqpListener, type ListenOptions } from "../amqp/listener.ts";
import type { Broker } from "../broker/broker.ts";
import { clearUpAfterCrash } from "../broker/queues/node/lost-nodes.ts";
import { checkAddress, listenError, localUrl } from "./address.ts";
import type { Settings } from "./settings.ts";
import { StartupError } from "./startup-error.ts";

export const AMQP_PORT_SETTING = "--amqp-port or GLASSMQ_AMQP_PORT";

const CLEAR_UP_PATIENCE_MS = 5000;
const USUAL_PORT = 5672;
/** As `amqpPort`: 5672, or a free port if that is taken. No setting can have this value. */
export const USUAL_OR_FREE_PORT = -1;

export async function readCredentials({ amqpTlsCert, amqpTlsKey }: Settings): Promise<ListenOptions["tls"]> {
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
  const tls = await readCredentials(settings);
  return {
    host,
    tls,
    port: amqpPort === USUAL_OR_FREE_PORT ? amqpPort : await checkAddress(host, amqpPort, AMQP_PORT_SETTING),
  };
}

/** Clears up after a node that crashed at this address. If that takes long, it goes on beside the start. */
export async function prepareAmqp({ queues, log }: Broker, { host, port }: ListenOptions): Promise<void> {
  if (port === USUAL_OR_FREE_PORT) return;
  const clearing = clearUpAfterCrash(queues, `${host}:${port}`).catch((err: unknown) => {
    log.warn({ err }, "could not clear up after a crashed node yet");
  });
  await Promise.race([clearing, sleep(CLEAR_UP_PATIENCE_MS, undefined, { ref: false })]);
}

export async function startAmqp(
  broker: Broker,
  options: ListenOptions,
): Promise<{ url: string; stop(): Promise<void> }> {
  const { host, tls } = options;
  const listener = new AmqpListener(broker);
  const listen = (on: number): Promise<number> =>
    listener.listen({ ...options, port: on }).catch((error: unknown) => {
      throw listenError(error, host, on, AMQP_PORT_SETTING);
    });
  const port = await (options.port === USUAL_OR_FREE_PORT
    ? listen(USUAL_PORT).catch(() => listen(0))
    : listen(options.port));
  return { url: localUrl(host, port, tls ? "amqps" : "amqp"), stop: () => listener.stop() };
}
