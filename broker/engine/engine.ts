import type { DescribeFailure } from "../../domain/cause.ts";
import type { Ground } from "../ground/ground.ts";
import type { UpkeepTask } from "../ground/upkeep.ts";
import { TopicCache } from "./catalog/cache.ts";
import { Catalog } from "./catalog/catalog.ts";
import { TopicLocks } from "./catalog/topic-locks.ts";
import { LockedMidway } from "./catalog/verify.ts";
import { GroupCommit } from "./commit.ts";
import { ConsumerLog } from "./consumer-log.ts";
import { ledgerTask } from "./counts.ts";
import { DeadLetters } from "./dead-letter.ts";
import type { Committed } from "./deliveries/committed.ts";
import type { Demand } from "./deliveries/demand.ts";
import { RecentMessages } from "./messages/recent.ts";
import { Publisher } from "./publish.ts";
import { Puller } from "./pull.ts";
import { type IndexMessages, MessageStore } from "./store.ts";
import { StreamAppender } from "./streams/append.ts";
import { StreamWaiters } from "./streams/waiters.ts";
import { Timers } from "./timers.ts";
import { Transactor, type Work } from "./transact.ts";
import { Waiters } from "./waiters.ts";
import { FinishWaiters } from "./waiting/finish-waiters.ts";

/** How often waiting pulls look for the work of other nodes. A node that seems to be alone still looks, but seldom. */
const POLL_MS = { alone: 250, withPeers: 50 };

/** What the engine needs done inside its transactions, and does not know how to do. */
export interface EngineHooks {
  describeFailure: DescribeFailure;
  indexMessages: IndexMessages;
}

/** The queue itself. Each of its parts is built here, once, and handed what it needs. */
export class Engine {
  readonly catalog: Catalog;
  readonly publisher: Publisher;
  readonly puller: Puller;
  readonly waiters: Waiters;
  readonly streamWaiters: StreamWaiters;
  readonly finishWaiters: FinishWaiters;
  readonly consumerLog: ConsumerLog;
  readonly tasks: UpkeepTask[];
  private readonly transactor: Transactor;
  private readonly topicLocks: TopicLocks;
  private readonly recent: RecentMessages;

  constructor({ db, clock, upkeep, presence, options }: Ground, { describeFailure, indexMessages }: EngineHooks) {
    const cache = new TopicCache(db, clock);
    const waiters: Waiters = new Waiters({ db, clock, cache, requestClaim: (group) => commit.claim(group) });
    const catalog = new Catalog(db, clock, cache, (topic) => waiters.confirmGroups(topic));
    const store = new MessageStore(new StreamAppender(), indexMessages);
    const demand: Demand = {
      of: (groupId) => waiters.demandFor(groupId),
      isBusy: (groupId) => waiters.isBusy(groupId),
      mayBeElsewhere: () => presence.hasPeers,
    };
    const deadLetters = new DeadLetters(catalog, store);
    const transactor = new Transactor({ db, clock, deadLetters, describeFailure, demand });
    const recent = new RecentMessages(db.connections);
    const connections = Math.max(2, Math.floor(options.poolSize * 0.75));
    const topicLocks = new TopicLocks(db);
    const commit = new GroupCommit({ clock, cache, topicLocks, transactor, store, recent, waiters, connections });
    const consumerLog = new ConsumerLog(db, clock, waiters);
    const timers = new Timers({ db, clock, upkeep, transactor, consumerLog });

    this.catalog = catalog;
    this.publisher = new Publisher({ db, clock, options, catalog, topicLocks, commit, store });
    this.puller = new Puller({ catalog, waiters, commit, consumerLog });
    this.waiters = waiters;
    this.streamWaiters = new StreamWaiters(db);
    this.finishWaiters = new FinishWaiters(db);
    this.consumerLog = consumerLog;
    this.transactor = transactor;
    this.topicLocks = topicLocks;
    this.recent = recent;

    cache.onReload((name, topic) => waiters.follow(name, topic));
    transactor.onCommit((committed) => {
      recent.follow(committed);
      waiters.wake(committed.moves);
      timers.follow(committed);
      this.streamWaiters.wake(committed.partitions);
      this.finishWaiters.wake(committed.moves);
      // If this fails, the next transaction finds the topic stale.
      for (const name of committed.revisedTopics) cache.reload(name).catch(() => {});
    });

    const poll = async (): Promise<boolean> => {
      if (presence.hasPeers) upkeep.wake("watch", POLL_MS.withPeers);
      await Promise.all([waiters.poll(), this.streamWaiters.poll(), this.finishWaiters.poll()]);
      return false;
    };
    this.tasks = [timers, { name: "watch", everyMs: POLL_MS.alone, step: poll }, ledgerTask(db)];
  }

  /**
   * Runs `work` in a transaction that changes deliveries. As any transaction, it may run more than once. Without
   * `waitsForLocks`, it throws when a row is locked; see `isLockRefused`.
   */
  async transact<Result>(work: Work<Result>, waitsForLocks = true): Promise<Result> {
    for (;;) {
      try {
        return await this.transactor.run(work, waitsForLocks);
      } catch (error) {
        if (!(error instanceof LockedMidway)) throw error;
        await this.topicLocks.untilFree(error.topic);
      }
    }
  }

  /** The listener hears what each transaction of this node did. It must be quick, and must not throw. */
  onCommit(listener: (committed: Committed) => void): void {
    this.transactor.onCommit(listener);
  }

  /** Drops the copies of messages that this node holds in memory. */
  forgetMessages(): void {
    this.recent.clear();
  }

  /** Answers every long poll now, and lets no new one wait. */
  endLongPolls(): void {
    this.waiters.close();
    this.streamWaiters.close();
    this.finishWaiters.close();
  }
}

/** What a feature that changes the queue is handed. */
export interface QueueContext extends Ground {
  readonly engine: Engine;
}
