import { readFirstHandlers } from "../../../db/causes/last-failures.ts";
import { readLastId } from "../../../db/insight/find-messages.ts";
import { readMessageHeads, readMessages } from "../../../db/queue/messages.ts";
import { deliverySources, type IdRange } from "../../../db/queue/windows.ts";
import type { Queryable } from "../../../db/session.ts";
import { type Delivery, refKey } from "../../../domain/delivery.ts";
import type { MessageHead } from "../../../domain/message.ts";
import type { Scope } from "../../insight/scope.ts";
import { scanPage } from "../../search/scan/scan.ts";

const MOST_FAILED = 200;
const MOST_SUCCEEDED = 1000;
/** With fewer than this, the sample reaches into the archive, or beyond the time of the failures. */
const ENOUGH = 30;
const MOST_WINDOWS = 100;
/** For each side. Large bodies make the sample smaller, but never smaller than `LEAST_MESSAGES`. */
const MOST_BYTES = 1_500_000;
const LEAST_MESSAGES = 8;

export interface SampledMessage extends MessageHead {
  failed: boolean;
  /** Absent for someone who may not see it. */
  body?: string | Buffer;
  /** Absent where no attempt failed, as with expiry. */
  handler?: { consumer: string | null; version: string | null };
}

type ReadSuccesses = (range: IdRange, limit: number) => Promise<Delivery[]>;

async function newestFailures(view: Queryable, scope: Scope, error: string): Promise<Delivery[]> {
  const live = await scanPage(view, scope, { error }, { limit: MOST_FAILED });
  if (live.deliveries.length >= ENOUGH) return live.deliveries;
  // Dead letters that were forwarded are archived at once.
  const limit = MOST_FAILED - live.deliveries.length;
  const archived = await scanPage(view, scope, { error, archived: true }, { limit, hurried: true });
  return [...live.deliveries, ...archived.deliveries];
}

/** The reader gives the highest ids first, and at most `limit`. */
async function successReader(view: Queryable, scope: Scope, error: string): Promise<ReadSuccesses> {
  const live = await deliverySources(view, scope.groupIds, { state: "succeeded", archived: false });
  // The archive has no index on state, so a filter would read on without bound.
  const sources = [...live, ...(await deliverySources(view, scope.groupIds, { archived: true }))];
  return async (range, limit) =>
    (await Promise.all(sources.map((source) => source.read(view, range, limit))))
      .flat()
      .filter(({ state, fingerprint }) => state === "succeeded" && fingerprint !== error)
      .sort((a, b) => b.messageId - a.messageId)
      .slice(0, limit);
}

/** The successes just before each failure, so that both samples are spread over time alike. */
async function besideFailures(read: ReadSuccesses, ids: number[], { low }: IdRange): Promise<Delivery[]> {
  const highs = ids.filter((_, index) => index % Math.ceil(ids.length / MOST_WINDOWS) === 0);
  const each = Math.floor(MOST_SUCCEEDED / highs.length);
  const windows = highs.map((high, index) => read({ low: (highs[index - 1] ?? low - 1) + 1, high }, each));
  return (await Promise.all(windows)).flat();
}

/** For failures with hardly a success between them: the nearest on either side. */
async function aroundFailures(view: Queryable, read: ReadSuccesses, { low, high }: IdRange): Promise<Delivery[]> {
  const [before, lastId] = await Promise.all([read({ low: 0, high }, MOST_SUCCEEDED), readLastId(view)]);
  let after: Delivery[] = [];
  for (let width = MOST_SUCCEEDED; after.length < MOST_SUCCEEDED / 10; width *= 8) {
    after = await read({ low: high + 1, high: high + width }, MOST_SUCCEEDED);
    if (high + width >= lastId) break;
  }
  const distance = ({ messageId }: Delivery): number => Math.max(low - messageId, messageId - high);
  return [...before, ...after].sort((a, b) => distance(a) - distance(b)).slice(0, MOST_SUCCEEDED);
}

async function successesLike(view: Queryable, read: ReadSuccesses, failures: Delivery[]): Promise<Delivery[]> {
  const ids = failures.map(({ messageId }) => messageId).sort((a, b) => a - b);
  const [first = 0, last = 0] = [ids[0], ids.at(-1)];
  const gaps = ids.slice(1).map((id, index) => id - (ids[index] ?? id));
  const gap = gaps.sort((a, b) => a - b)[Math.floor((gaps.length - 1) / 2)] ?? 0;
  const range = { low: Math.max(0, first - gap), high: last + gap };
  const among = await read(range, MOST_SUCCEEDED + 1);
  if (among.length > MOST_SUCCEEDED) return besideFailures(read, ids, range);
  return among.length >= ENOUGH ? among : aroundFailures(view, read, range);
}

/** Every nth message, so that their bodies fit the limit. */
function thinned(heads: MessageHead[]): MessageHead[] {
  const bytes = heads.reduce((sum, { size }) => sum + size, 0);
  const nth = Math.max(1, Math.min(Math.ceil(bytes / MOST_BYTES), Math.floor(heads.length / LEAST_MESSAGES)));
  return heads.filter((_, index) => index % nth === 0);
}

async function messagesOf(
  view: Queryable,
  deliveries: Delivery[],
  withBodies: boolean,
): Promise<Map<number, MessageHead>> {
  const heads = await readMessageHeads(
    view,
    deliveries.map(({ messageId }) => messageId),
  );
  return withBodies
    ? readMessages(
        view,
        thinned([...heads.values()]).map(({ id }) => id),
      )
    : heads;
}

/** A cause's newest messages in the scope's one group, and successes from the same time. Lowest id first. */
export async function sampleMessages(
  view: Queryable,
  scope: Scope,
  error: string,
  withBodies: boolean,
): Promise<SampledMessage[]> {
  const failures = await newestFailures(view, scope, error);
  if (failures.length === 0) return [];
  const successes = await successesLike(view, await successReader(view, scope, error), failures);
  const [failed, succeeded, handlers] = await Promise.all([
    messagesOf(view, failures, withBodies),
    messagesOf(view, successes, withBodies),
    // The delivery itself names its last consumer, which may have succeeded with it.
    readFirstHandlers(view, failures, error),
  ]);
  const attempted = [...handlers.values()].every((handler) => handler.attempted);
  const sampled = (delivery: Delivery, isFailure: boolean): SampledMessage[] => {
    const message = (isFailure ? failed : succeeded).get(delivery.messageId);
    const handler = isFailure ? handlers.get(refKey(delivery)) : delivery;
    return message ? [{ ...message, failed: isFailure, handler: attempted ? handler : undefined }] : [];
  };
  return [...failures.flatMap((one) => sampled(one, true)), ...successes.flatMap((one) => sampled(one, false))].sort(
    (a, b) => a.id - b.id,
  );
}
