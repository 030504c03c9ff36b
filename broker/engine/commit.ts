import type { ReceiptResult } from "../../contract/consume.ts";
import { Problem } from "../../contract/problem.ts";
import type { Clock } from "../ground/clock.ts";
import { type AckRequest, applyAcks } from "./ack.ts";
import { Batcher, type Job } from "./batcher.ts";
import type { TopicCache } from "./catalog/cache.ts";
import type { TopicLocks } from "./catalog/topic-locks.ts";
import { LockedMidway, LockedTopics, StaleTopics, verifyTopics } from "./catalog/verify.ts";
import { grant, lockCandidates } from "./claim.ts";
import type { Claim, ClaimResult } from "./claims/terms.ts";
import { NO_TOPOLOGY } from "./exchanges/topology.ts";
import { type PublishAnswer, type PublishRequest, routeRequests } from "./messages/admit.ts";
import type { PublishResult } from "./messages/publish-results.ts";
import type { RecentMessages } from "./messages/recent.ts";
import { route } from "./messages/routing.ts";
import type { MessageStore } from "./store.ts";
import type { Transactor } from "./transact.ts";
import type { Waiters } from "./waiters.ts";
import type { GroupWaiters } from "./waiting/group-waiters.ts";
import { Throughput } from "./waiting/throughput.ts";

const DELIVERIES_PER_TRANSACTION = 2000;
const ANSWERS_PER_TRANSACTION = 4000;
const BYTES_PER_TRANSACTION = 4 * 1024 * 1024;
const CLAIMS_PER_TRANSACTION = 100;
/** On a busy node another publish is likely this soon after one, and a few acks do better to share its transaction than to delay it. */
const COMPANY_MS = 15;

interface Request extends Job {
  publish?: PublishRequest;
  ack?: AckRequest;
  claim?: GroupWaiters;
  /** Its topic was read after it had arrived. */
  justRead?: boolean;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** What a transaction gave each of its publishes, acks and claims. */
interface Outcome {
  stored: PublishAnswer[];
  acked: ReceiptResult[][];
  claims: Claim[];
  granted: ClaimResult[];
}

interface Parts {
  clock: Clock;
  cache: TopicCache;
  topicLocks: TopicLocks;
  transactor: Transactor;
  store: MessageStore;
  recent: RecentMessages;
  waiters: Waiters;
  /** How many transactions may be in flight. */
  connections: number;
}

function shareOf({ topic, drafts }: PublishRequest): number {
  let deliveries = 0;
  let bytes = 0;
  // Where exchanges decide, the first message stands for all.
  const [first] = drafts;
  const reached = first && topic.topology !== NO_TOPOLOGY ? route(topic, first, 0).groups : topic.plainGroups;
  for (const { size, fields } of drafts) {
    deliveries += fields?.onlyGroups?.length ?? Math.max(reached.length, 1);
    bytes += size;
  }
  return Math.max(deliveries / DELIVERIES_PER_TRANSACTION, bytes / BYTES_PER_TRANSACTION);
}

function answer(requests: readonly Request[], kind: "publish" | "ack" | "claim", answers: readonly unknown[]): void {
  for (const [index, { resolve, reject }] of requests.filter((request) => request[kind]).entries()) {
    if (answers[index] instanceof Problem) reject(answers[index]);
    else resolve(answers[index]);
  }
}

/** By topic, or within one topic by request. */
function halves(requests: Request[]): Request[][] {
  const topicIds = [...new Set(requests.map(({ topicId }) => topicId))];
  if (topicIds.length === 1) return [requests.slice(0, requests.length >> 1), requests.slice(requests.length >> 1)];
  const first = new Set(topicIds.slice(0, topicIds.length >> 1));
  return [requests.filter(({ topicId }) => first.has(topicId)), requests.filter(({ topicId }) => !first.has(topicId))];
}

/**
 * Publishes, acks and claims share transactions, since a transaction's round trips and sync cost as much as dozens of
 * rows do. It also lets a new message go straight to a waiting pull.
 */
export class GroupCommit {
  private readonly parts: Parts;
  private readonly batcher: Batcher<Request>;
  private readonly published = new Throughput();

  constructor(parts: Parts) {
    this.parts = parts;
    this.batcher = new Batcher(
      (requests) =>
        this.commit(requests).then(
          (outcome) => this.report(requests, outcome).then(() => []),
          (error: unknown) => this.recover(requests, error),
        ),
      parts.connections,
    );
  }

  /** Throws `StaleTopics` if the topic is gone, and `LockedTopics` if another transaction holds its row. */
  publish(publish: PublishRequest): Promise<PublishResult[]> {
    this.published.count(publish.drafts.length);
    // Each sub-queue has a row that counts its deliveries.
    const contends = publish.drafts.some(({ fields }) => fields?.priority || fields?.fairKey);
    return this.add({ topicId: publish.topic.id, share: shareOf(publish), patient: false, contends, publish });
  }

  /** Throws `StaleTopics` if the group is gone. */
  ack(ack: AckRequest): Promise<ReceiptResult[]> {
    const patient = this.published.isBusy && performance.now() - this.published.lastAt < COMPANY_MS;
    return this.add({ topicId: ack.topic.id, share: ack.answers.length / ANSWERS_PER_TRANSACTION, patient, ack });
  }

  /** The waiting pulls hear of the outcome. */
  claim(claim: GroupWaiters): Promise<void> {
    return this.add({ topicId: claim.topic.id, share: 1 / CLAIMS_PER_TRANSACTION, patient: false, claim });
  }

  private add<Result>(request: Omit<Request, "resolve" | "reject">): Promise<Result> {
    return new Promise((resolve, reject) => this.batcher.add({ ...request, resolve, reject } as Request));
  }

  private async commit(requests: Request[]): Promise<Outcome> {
    const { clock, transactor, store, recent, waiters } = this.parts;
    const publishes = requests.flatMap(({ publish }) => publish ?? []);
    const acks = requests.flatMap(({ ack }) => ack ?? []);
    const routed = routeRequests(publishes, clock.now());
    const claims = waiters.beginClaims(
      requests.flatMap(({ claim }) => claim ?? []),
      routed.reached,
    );
    const topics = {
      all: new Set([...publishes, ...acks, ...claims].map(({ topic }) => topic)),
      heldIds: new Set(publishes.map(({ topic }) => topic.id)),
      justRead: requests.every(({ justRead }) => justRead),
    };
    if (topics.all.size === 0) return { stored: [], acked: [], claims, granted: [] };
    const oneTopic = requests.every(({ topicId }) => topicId === requests[0]?.topicId);

    return transactor
      .run(async (t) => {
        // These statements travel together. If the topics are not current, the others are rolled back.
        const [, acked, candidates, stored] = await Promise.all([
          verifyTopics(t.tx, topics),
          applyAcks(t, acks),
          Promise.all(claims.map((claim) => lockCandidates(t, claim))),
          store.storeRequests(t, routed),
        ]);
        return { stored, acked, claims, granted: await grant(t, candidates, recent) };
      }, oneTopic)
      .catch((error: unknown) => {
        waiters.abandonClaims(claims);
        throw error;
      });
  }

  /** After the commit. It is apart from that, so that no fault here can have the requests run again. */
  private async report(requests: Request[], { stored, acked, claims, granted }: Outcome): Promise<void> {
    const toPublishers = (): void => answer(requests, "publish", stored);
    const toPulls = (): void => this.parts.waiters.finishClaims(claims, granted);
    // On a busy node the publishers' next requests are then on the way while the pulls' answers are written.
    for (const step of this.published.isBusy ? [toPublishers, toPulls] : [toPulls, toPublishers]) {
      step();
      await new Promise((resolve) => process.nextTick(resolve));
    }
    answer(requests, "ack", acked);
    answer(requests, "claim", []);
  }

  /** After a rollback: refuses the requests that are at fault, and returns the others to be run again. */
  private async recover(requests: Request[], error: unknown): Promise<Request[][]> {
    const refuse = (isAtFault: (request: Request) => boolean, cause = error): Request[][] => [
      requests.filter((request) => !isAtFault(request) || void request.reject(cause)),
    ];
    if (error instanceof LockedTopics) return refuse(({ publish, topicId }) => !!publish && error.ids.has(topicId));
    if (error instanceof StaleTopics) {
      return this.refreshTopics(requests, error.names).then(
        (gone) => refuse((request) => gone.has(request)),
        (cause: unknown) => refuse(() => true, cause),
      );
    }
    const [first] = requests;
    if (error instanceof LockedMidway && first && requests.length === 1) {
      this.parts.topicLocks.untilFree(error.topic).then(() => this.batcher.add(first), first.reject);
      return [];
    }
    // A lock that was refused, or anything unforeseen, may be one request's fault. Only that one should wait or fail.
    return requests.length > 1 && !(error instanceof Problem) ? halves(requests) : refuse(() => true);
  }

  /** Gives the requests their topics as they are now. Returns those whose topic or group is gone. */
  private async refreshTopics(requests: Request[], names: readonly string[]): Promise<Set<Request>> {
    const { cache } = this.parts;
    const current = new Map(
      await Promise.all([...new Set(names)].map(async (name) => [name, await cache.reload(name)] as const)),
    );
    const gone = new Set<Request>();
    for (const request of requests) {
      const { publish, ack } = request;
      const used = publish ?? ack;
      request.justRead = true;
      if (!used || !current.has(used.topic.name)) continue;
      const topic = current.get(used.topic.name);
      const group = ack && topic?.groups.get(ack.group.name);
      if (topic?.id !== used.topic.id || group?.id !== ack?.group.id) gone.add(request);
      else Object.assign(used, { topic }, group && { group });
    }
    return gone;
  }
}
