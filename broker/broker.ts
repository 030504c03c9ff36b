import { type Logger, stdSerializers } from "pino";
import { openConnections } from "../db/connections.ts";
import { Database } from "../db/database.ts";
import { withoutParameters } from "../db/errors.ts";
import { migrate } from "../db/migrate.ts";
import { Authenticator } from "./access/authenticate.ts";
import { Revocations } from "./access/revocation.ts";
import { accessTasks } from "./access/tasks.ts";
import { alertTasks } from "./alerts/tasks.ts";
import { CauseDescriber } from "./causes/cause-describer.ts";
import { Engine } from "./engine/engine.ts";
import { erasuresTask } from "./erasure/tasks.ts";
import { Clock } from "./ground/clock.ts";
import type { BrokerOptions } from "./ground/ground.ts";
import { heartbeatTask, Presence } from "./ground/presence.ts";
import { Troubles, troublesTask } from "./ground/troubles.ts";
import { Upkeep } from "./ground/upkeep.ts";
import { insightTasks } from "./insight/tasks.ts";
import { Counters } from "./metrics/counters.ts";
import { operationTasks } from "./operations/tasks.ts";
import { Queues } from "./queues/node/queues.ts";
import { queueTasks } from "./queues/tasks.ts";
import { releaseTasks } from "./releases/tasks.ts";
import { Retention } from "./retention/tasks.ts";
import { scheduleTasks } from "./schedules/tasks.ts";
import { indexMessages } from "./search/index-messages.ts";
import { searchTasks } from "./search/tasks.ts";
import { backfillTask } from "./topics/backfill.ts";
import { consumersTask } from "./topics/expiry.ts";
import { xxlTasks } from "./xxl/tasks.ts";

const LOOP_CUT = "Dead letters were left dead instead of forwarded again, as forwarding leads round in a loop.";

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
  readonly causes: CauseDescriber;
  readonly engine: Engine;
  readonly counters: Counters;
  readonly queues: Queues;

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
    this.causes = new CauseDescriber(this.db);
    this.engine = new Engine(this, { describeFailure: this.causes.describe, indexMessages });
    this.engine.onCommit(({ cutLoops }) => {
      for (const topic of cutLoops) this.troubles.report({ reason: "dead_letter_loop", topic, detail: LOOP_CUT });
    });
    this.queues = new Queues(this);
    this.counters = new Counters(this);
    this.upkeep.add(
      heartbeatTask(this.presence),
      troublesTask(this.troubles),
      ...this.engine.tasks,
      ...scheduleTasks(this),
      backfillTask(this),
      consumersTask(this),
      ...queueTasks(this.queues),
      ...operationTasks(this),
      erasuresTask(this),
      new Retention(this),
      ...insightTasks(this),
      ...releaseTasks(this),
      ...searchTasks(this),
      ...alertTasks(this),
      ...accessTasks(this),
      ...xxlTasks(this),
      this.counters.task,
    );
  }

  /** Answers every long poll now, and lets no new one wait. The first step of shutting down. */
  endLongPolls(): void {
    this.engine.endLongPolls();
  }

  async stop(): Promise<void> {
    this.endLongPolls();
    await this.upkeep.stop();
    await this.queues.stop().catch((err: unknown) => this.log.warn({ err }, "could not clear up after AMQP clients"));
    await this.presence.leave().catch((err: unknown) => this.log.warn({ err }, "could not sign off from the database"));
    await this.db.connections.close();
  }
}

export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const broker = new Broker(options);
  try {
    await migrate(broker.db, broker.log);
    await broker.causes.load();
    await broker.presence.beat();
  } catch (error) {
    await broker.db.connections.close();
    throw withoutParameters(error);
  }
  if (!options.manualUpkeep) broker.upkeep.start();
  return broker;
}
