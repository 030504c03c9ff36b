import type { ReceiptResult } from "../contract/consume.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Problem } from "../contract/problem.ts";
import { Batcher } from "./batcher.ts";
import type { Broker } from "./broker.ts";
import { type AnswerRequest, answerAll } from "./consume/answer.ts";
import { grant, lockCandidates } from "./consume/claim.ts";
import { dispatcherOf } from "./consume/dispatcher.ts";
import type { Line } from "./consume/line.ts";
import { catalogOf } from "./engine/catalog/cache.ts";
import { transact } from "./engine/deliveries/transact.ts";
import { perBroker } from "./per-broker.ts";
import { type PublishRequest, storeRequests } from "./publish/admit.ts";
import { doubtKeys, type Slot } from "./publish/used-keys.ts";

const DELIVERIES_PER_TRANSACTION = 2000;
const BYTES_PER_TRANSACTION = 4 * 1024 * 1024;
const CLAIMS_PER_TRANSACTION = 100;
/** This soon after a publish another is likely, and a few acks do better to share its transaction than to delay it. */
const COMPANY_MS = 15;

interface Request {
  publish?: PublishRequest;
  answer?: AnswerRequest;
  claim?: Line;
}

type Result = Slot[] | ReceiptResult[] | undefined;

function shareOf({ publish, answer }: Request): number {
  if (answer) return answer.words.length / (2 * LIMITS.batch);
  if (!publish) return 1 / CLAIMS_PER_TRANSACTION;
  const deliveries = publish.drafts.length * Math.max(publish.topic.groups.size, 1);
  const bytes = publish.drafts.reduce((sum, { size }) => sum + size, 0);
  return Math.max(deliveries / DELIVERIES_PER_TRANSACTION, bytes / BYTES_PER_TRANSACTION);
}

async function run(broker: Broker, requests: Request[]): Promise<(Result | Problem)[]> {
  const dispatcher = dispatcherOf(broker);
  const publishes = requests.flatMap(({ publish }) => publish ?? []);
  const answers = requests.flatMap(({ answer }) => answer ?? []);
  const claims = dispatcher.beginClaims(requests.flatMap(({ claim }) => claim ?? []));
  const publishedTo = new Set(publishes.map(({ topic }) => topic));
  const topics = new Set([...publishedTo, ...[...answers, ...claims].map(({ topic }) => topic)]);
  if (topics.size === 0) return [];
  try {
    const { stored, answered, granted } = await transact(broker, async (t) => {
      // The check travels with the first statements. If it fails, they are rolled back.
      const [, answered, candidates, stored] = await Promise.all([
        catalogOf(broker).verify(t.tx, topics, publishes.length > 0),
        answerAll(t, answers),
        Promise.all(claims.map((claim) => lockCandidates(t, claim))),
        storeRequests(t, publishedTo, publishes),
      ]);
      for (const claim of dispatcher.beginHandOffs(t.newMessages.size > 0 ? t.moves : [], topics)) {
        claims.push(claim);
        candidates.push(await lockCandidates(t, claim));
      }
      return { stored, answered, granted: await grant(t, claims, candidates) };
    });
    // Publishers are answered first, so that their next requests are on the way while the pulls' answers are written.
    process.nextTick(() => dispatcher.finishClaims(claims, granted));
    const [slots, results] = [stored.values(), answered.values()];
    return requests.map(({ publish, answer }) => (publish ? slots.next().value : answer && results.next().value));
  } catch (error) {
    await dispatcher.abandonClaims(claims, error, requests.length === 1 && requests[0]?.claim !== undefined);
    if (doubtKeys(error, publishes)) return run(broker, requests);
    throw error;
  }
}

/**
 * Publishes, acks and claims share transactions, since a transaction's round trips and sync cost as much as dozens of
 * rows do. It also lets a new message go straight to a waiting pull.
 */
class GroupCommit {
  private readonly batcher: Batcher<Request, Result>;
  private publishedAt = Number.NEGATIVE_INFINITY;

  constructor(broker: Broker) {
    this.batcher = new Batcher({ share: shareOf, run: (requests) => run(broker, requests) });
  }

  publish(publish: PublishRequest): Promise<Slot[]> {
    this.publishedAt = performance.now();
    return this.batcher.add({ publish }) as Promise<Slot[]>;
  }

  answer(answer: AnswerRequest): Promise<ReceiptResult[]> {
    return this.batcher.add({ answer }, performance.now() - this.publishedAt < COMPANY_MS) as Promise<ReceiptResult[]>;
  }

  /** The line's pulls hear of the outcome, and of any failure. */
  claim(line: Line): void {
    this.batcher.add({ claim: line }).catch(() => {});
  }
}

export const groupCommitOf: (broker: Broker) => GroupCommit = perBroker((broker) => new GroupCommit(broker));
