import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { createApi } from "../api/api.ts";
import { createConsoleHost } from "../api/console-host.ts";
import { ensureAdmin } from "../broker/access/ensure-admin.ts";
import { type Broker, startBroker } from "../broker/broker.ts";
import { repairView } from "../db/backup/view.ts";
import { trusted } from "../db/sql.ts";
import { checkAddress, listenError, localUrl } from "./address.ts";
import { planAmqp, prepareAmqp, startAmqp } from "./amqp.ts";
import { checkDatabase } from "./checks/check-database.ts";
import { loadConsole, NO_CONSOLE, trackWebSockets } from "./console.ts";
import { startPrivateDatabase } from "./database/private-database.ts";
import { drain } from "./drain.ts";
import { oidcOptions } from "./oidc.ts";
import type { Settings } from "./settings.ts";
import { StartupError } from "./startup-error.ts";

export interface RunningServer {
  /** Where it listens. */
  url: string;
  /** Where AMQP clients connect, if they can. */
  amqpUrl: string | undefined;
  /** An admin token: the one that was set, else one that lasts as long as this process. */
  token: string;
  broker: Broker;
  /** Finishes the requests in flight, then stops everything that was started. */
  stop(): Promise<void>;
}

export interface Output {
  log: Logger;
  /** Takes a line meant for the person who starts the server. */
  announce(line: string): void;
}

type Undo = () => Promise<void>;

/** After a restart every consumer connects at once, and one that finds the backlog full waits a second or more. */
const BACKLOG = 4096;

/** Starts the database if it is private, the broker, the console and the listener. A failure leaves nothing running. */
export async function startServer(settings: Settings, output: Output): Promise<RunningServer> {
  const started: Undo[] = [];
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= undoAll(started, output.log));
  try {
    return { ...(await assemble(settings, output, started)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(settings: Settings, output: Output, started: Undo[]): Promise<Omit<RunningServer, "stop">> {
  const { log, announce } = output;
  const oidc = oidcOptions(settings);
  const port = await checkAddress(settings.host, settings.port);
  const amqpPlan = await planAmqp(settings);
  const url = localUrl(settings.host, port);
  const publicUrl = settings.publicUrl ?? url;
  const token = settings.token ?? randomBytes(32).toString("base64url");

  const databaseUrl = await provideDatabase(settings, output, started);
  const broker = await startBroker({ ...settings, databaseUrl, publicUrl, token, oidc, log });
  started.push(() => broker.stop());
  await repairView((statement) => broker.db.query(trusted(statement))).catch((err: unknown) => {
    log.warn({ err }, "the view deliveries is wrong or missing; drop it as an administrator, and start a node");
  });

  const { troubles } = broker;
  const host = createConsoleHost(broker);
  const pages = settings.console ? await loadConsole({ ...settings, url, publicUrl, host, log, troubles }) : NO_CONSOLE;
  started.push(pages.close);

  // Shown at once: they are stored only as hashes, so a failure further on must not swallow them.
  const generated = await ensureAdmin(broker, { token: settings.token, password: settings.adminPassword });
  if (generated.password || generated.token) announce("Keep what follows. It is shown only once:");
  if (generated.password) announce(`  Console user:    admin\n  Admin password:  ${generated.password}`);
  if (generated.token) announce(`  Admin token:     ${generated.token}`);

  // Before `/readyz` can answer, which brings clients.
  if (amqpPlan) await prepareAmqp(broker, amqpPlan);
  const app = createApi(broker, pages.handle);
  await app.listen({ host: settings.host, port, backlog: BACKLOG }).catch((error: unknown) => {
    throw listenError(error, settings.host, port);
  });
  started.push(() => drain(app));
  if (settings.dev) started.push(trackWebSockets(app.server));
  const amqp = amqpPlan && (await startAmqp(broker, amqpPlan));
  if (amqp) {
    started.push(amqp.stop);
    announce(`RabbitMQ clients connect to ${amqp.url}, with an API token as the password`);
  }
  announce(`GlassMQ is ready at ${url}${publicUrl === url ? "" : ` (${publicUrl})`}`);
  return { url, amqpUrl: amqp?.url, token, broker };
}

async function provideDatabase(settings: Settings, { log, announce }: Output, started: Undo[]): Promise<string> {
  let url = settings.databaseUrl;
  if (url === undefined) {
    const database = await startPrivateDatabase({ ...settings, log, announce });
    started.push(database.stop);
    url = database.url;
  }
  const findings = await checkDatabase(url, settings, true);
  const failures = findings.filter(({ level }) => level === "failure");
  if (failures.length > 0) throw new StartupError(failures.map(({ text }) => text).join("\n"));
  for (const { level, text } of findings) log[level === "ok" ? "debug" : "warn"](text);
  return url;
}

async function undoAll(started: Undo[], log: Logger): Promise<void> {
  for (const undo of started.toReversed()) {
    await undo().catch((err: unknown) => log.error({ err }, "a part did not stop cleanly"));
  }
}
