import type { NewMessage, Published } from "../../contract/messages.ts";
import { Problem } from "../../contract/problem.ts";
import type { Database } from "../../db/database.ts";
import { type Actor, authorize } from "../access/actor.ts";
import type { Clock } from "../ground/clock.ts";
import type { BrokerOptions } from "../ground/ground.ts";
import type { Catalog } from "./catalog/catalog.ts";
import { topicNotFound } from "./catalog/lookup.ts";
import type { TopicLocks } from "./catalog/topic-locks.ts";
import { LockedTopics, StaleTopics } from "./catalog/verify.ts";
import type { GroupCommit } from "./commit.ts";
import type { Transition } from "./deliveries/transition.ts";
import { type PublishRequest, routeRequests } from "./messages/admit.ts";
import { type Draft, toDrafts } from "./messages/draft.ts";
import { describeDuplicates } from "./messages/duplicates.ts";
import type { PublishResult } from "./messages/publish-results.ts";
import type { Idempotency } from "./messages/used-keys.ts";
import type { MessageStore } from "./store.ts";

interface Parts {
  db: Database;
  clock: Clock;
  options: Pick<BrokerOptions, "autoCreate" | "maxBodyBytes">;
  catalog: Catalog;
  topicLocks: TopicLocks;
  commit: GroupCommit;
  store: MessageStore;
}

function present({ placed: { id, groups, partition, offset }, duplicate }: PublishResult): Published {
  const published = { id: String(id), duplicate, groups };
  if (id === 0) return { ...published, dropped: true };
  return partition === undefined ? published : { ...published, partition, offset: String(offset) };
}

/** Where a message enters the queue. */
export class Publisher {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Runs every check that needs no database. Every `data` must be a string. */
  toDrafts(messages: readonly NewMessage[], publisherId?: number): Draft[] {
    const { options, clock } = this.parts;
    return toDrafts(messages, { maxBodyBytes: options.maxBodyBytes, now: clock.now(), publisherId });
  }

  /** Stores all the messages or none, and resolves after the commit. */
  async publish(
    actor: Actor,
    topic: string,
    messages: readonly NewMessage[],
    idempotency?: Idempotency,
  ): Promise<Published[]> {
    authorize(actor, "publish", topic);
    const drafts = this.toDrafts(messages, actor.tokenId);
    const published = (await this.commit(topic, { drafts, idempotency })).map(present);
    const duplicates = published.filter(({ duplicate }) => duplicate);
    if (duplicates.length > 0) await this.parts.db.snapshot((view) => describeDuplicates(view, duplicates));
    return published;
  }

  /** Each message has its own outcome; see `PublishRequest.independent`. The caller has checked the right to publish. */
  publishEach(topicName: string, drafts: Draft[]): Promise<PublishResult[]> {
    return this.commit(topicName, { drafts, independent: true });
  }

  /** Publishes as part of the caller's own transaction. A refusal is thrown, with nothing stored. */
  async publishWithin(
    t: Transition,
    topicName: string,
    messages: readonly NewMessage[],
    publisherId?: number,
  ): Promise<Published[]> {
    return (await this.storeWithin(t, topicName, { drafts: this.toDrafts(messages, publisherId) })).map(present);
  }

  async storeWithin(
    t: Transition,
    topicName: string,
    request: Omit<PublishRequest, "topic">,
  ): Promise<PublishResult[]> {
    const topic = await this.parts.catalog.hold(t.tx, topicName);
    if (!topic) throw topicNotFound(topicName);
    const [answer = []] = await this.parts.store.storeRequests(t, routeRequests([{ topic, ...request }], t.now));
    if (answer instanceof Problem) throw answer;
    return answer;
  }

  private async commit(topicName: string, request: Omit<PublishRequest, "topic">): Promise<PublishResult[]> {
    const { catalog, topicLocks, commit, options } = this.parts;
    for (;;) {
      const topic = await catalog.topic(topicName, options.autoCreate);
      try {
        if (!topicLocks.isLocked(topic)) return await commit.publish({ topic, ...request });
      } catch (error) {
        if (error instanceof StaleTopics) continue;
        if (!(error instanceof LockedTopics)) throw error;
      }
      await topicLocks.untilFree(topic);
    }
  }
}
