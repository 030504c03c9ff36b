import { type Logger, stdSerializers } from "pino";
import { openConnections } from "../db/connections.ts";
import { Database } from "../db/database.ts";
import { withoutParameters } from "../db/errors.ts";
import { migrate } from "../db/migrate.ts";
import { Authenticator } from "./access/authenticate.ts";
import { Revocations } from "./access/revocation.ts";
import { accessTasks } from "./access/tasks.ts";
import { alertTasks } from "./alerts/tasks.ts";
import { dispatcherOf } from "./consume/dispatcher.ts";
import { ledgerTask } from "./engine/counts.ts";
import { Engine } from "./engine/engine.ts";
import { streamWaitersOf } from "./engine/streams/waiters.ts";
import { Clock } from "./ground/clock.ts";
import type { BrokerOptions } from "./ground/ground.ts";
import { heartbeatTask, Presence } from "./ground/presence.ts";
import { Troubles, troublesTask } from "./ground/troubles.ts";
import { Upkeep } from "./ground/upkeep.ts";
import { insightTasks } from "./insight/tasks.ts";
import { operationTasks } from "./operations/tasks.ts";
import { releaseTasks } from "./releases/tasks.ts";
import { retentionTask } from "./retention/tasks.ts";
import { searchTasks } from "./search/tasks.ts";
import { backfillTask } from "./topics/backfill.ts";
import { attendanceTask } from "./upkeep/attendance.ts";
import { timersTask } from "./upkeep/timers.ts";
import { watchTask } from "./upkeep/watch.ts";

/** One node. All that it holds in memory is a cache or a request in flight. */
export class Broker {
  readonly options: BrokerOptions;
  readonly log: Logger;
  readonly db: Database;
  readonly clock: Clock;
  readonly presence: Presence;
  readonly troubles: Troubles;
  readonly upkeep: Upkeep;
  readonly authenticator: Authenticator;
  readonly revocations: Revocations;
  readonly engine: Engine;

  constructor(options: BrokerOptions) {
    this.options = options;
    const err = (error: unknown): unknown => stdSerializers.err(withoutParameters(error) as Error);
    this.log = options.log.child({}, { serializers: { err } });
    this.db = new Database(openConnections(options));
    this.clock = options.clock ?? new Clock();
    this.presence = new Presence(this.db, this.clock);
    this.troubles = new Troubles(this);
    this.upkeep = new Upkeep(this.log);
    this.authenticator = new Authenticator(this);
    this.revocations = new Revocations(this.authenticator);
    this.engine = new Engine(this);
    this.upkeep.add(
      heartbeatTask(this.presence),
      troublesTask(this.troubles),
      timersTask(this),
      watchTask(this),
      backfillTask(this),
      attendanceTask(this),
      ...operationTasks(this),
      retentionTask(this),
      ledgerTask(this.db),
      ...insightTasks(this),
      ...releaseTasks(this),
      ...searchTasks(this),
      ...alertTasks(this),
      ...accessTasks(this),
    );
  }

  /** Answers every long poll now, and lets no new one wait. The first step of shutting down. */
  endLongPolls(): void {
    dispatcherOf(this).close();
    streamWaitersOf(this).close();
  }

  async stop(): Promise<void> {
    this.endLongPolls();
    await this.upkeep.stop();
    await this.presence.leave().catch((err: unknown) => this.log.warn({ err }, "could not sign off from the database"));
    await this.db.connections.close();
  }
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const broker = new Broker(options);
  try {
    await migrate(broker.db);
    await broker.presence.beat();
  } catch (error) {
    await broker.db.connections.close();
    throw withoutParameters(error);
  }
  if (!options.manualUpkeep) broker.upkeep.start();
  return broker;
}
