import type { DeliveryFilter } from "../../contract/filter.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { NamedDelivery } from "../../contract/operations.ts";
import { Problem } from "../../contract/problem.ts";
import type { Action } from "../../contract/states.ts";
import { type Item, insertItems } from "../../db/operations/items.ts";
import { lockOperation, type OperationRow, saveOperation } from "../../db/operations/operations.ts";
import { readGroups } from "../../db/queue/catalog.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { readMessageHeads } from "../../db/queue/messages.ts";
import type { Scan } from "../../db/schema/operations.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import { type Delivery, refKey } from "../../domain/delivery.ts";
import { type Actor, authorize, coversTopic } from "../access/actor.ts";
import type { QueueContext } from "../engine/engine.ts";
import { ignoredTest } from "../search/scan/by-delivery.ts";
import { scanPage, scopeOfFilter } from "../search/scan/scan.ts";
import { appliesTest } from "./applies.ts";
import { settled } from "./lifecycle.ts";

const PAGE = 1000;

/** A request scans for this long, so that most previews come back whole. Upkeep does the rest. */
const REQUEST_SCAN_MS = 150;
const REQUEST_ITEMS = 3 * PAGE;

export interface FrozenSet {
  topics: string[];
  items: Item[];
  /** Listed deliveries that are gone, or that the action does not apply to. */
  skipped: number;
  ignored: number;
  scan: Scan | null;
}

interface FrozenPage {
  items: Delivery[];
  ignored: number;
  cursor: string | null;
}

async function freezePage(
  queue: QueueContext,
  actor: Actor,
  { action, filter }: { action: Action; filter: DeliveryFilter },
  cursor: string | null,
  frozenAt = Number.POSITIVE_INFINITY,
): Promise<FrozenPage> {
  const scope = await scopeOfFilter(queue, actor, filter);
  return queue.db.snapshot(async (view) => {
    const page = await scanPage(view, scope, filter, { limit: PAGE, cursor: cursor ?? undefined });
    const applies = await appliesTest(view, action, page.deliveries);
    // What a new group has caught up on bears the time of its publish.
    const wasThere = ({ changedAt, groupId }: Delivery): boolean =>
      Math.max(changedAt, scope.groups.get(groupId)?.createdAt ?? 0) <= frozenAt;
    const items = page.deliveries.filter((one) => applies(one, filter.state) && wasThere(one));
    return { items, ignored: items.filter(await ignoredTest(view, scope)).length, cursor: page.nextCursor };
  });
}

export async function freezeFilter(
  queue: QueueContext,
  actor: Actor,
  action: Action,
  filter: DeliveryFilter,
): Promise<FrozenSet> {
  const topic = filter.topic ?? "";
  authorize(actor, "operate", topic);
  const stopAt = performance.now() + REQUEST_SCAN_MS;
  const items: Item[] = [];
  let ignored = 0;
  let cursor: string | null = null;
  do {
    const page = await freezePage(queue, actor, { action, filter }, cursor);
    items.push(...page.items);
    ignored += page.ignored;
    cursor = page.cursor;
  } while (cursor !== null && items.length < REQUEST_ITEMS && performance.now() < stopAt);
  return {
    topics: [topic],
    items,
    skipped: 0,
    ignored,
    scan: cursor === null ? null : { cursor, frozenAt: queue.clock.now() },
  };
}

/** Adds the next page to a set that is preparing. Where two nodes scan the same page, the first to write it wins. */
export async function freezeMore(queue: QueueContext, seen: OperationRow, { cursor, frozenAt }: Scan): Promise<void> {
  // The creator's rights were checked on the first page.
  const creator: Actor = { name: seen.createdBy, rights: ["operate"], topics: seen.topics, seesBodies: true };
  const page = await freezePage(
    queue,
    creator,
    { action: seen.action, filter: seen.filter ?? {} },
    cursor,
    frozenAt,
  ).catch((error: unknown) => {
    if (error instanceof Problem && error.status === 404) return { items: [], ignored: 0, cursor: null };
    throw error;
  });
  await queue.db.transaction(async (tx) => {
    const operation = await lockOperation(tx, seen.id);
    if (operation?.scan?.cursor !== cursor) return;
    insertItems(tx, operation.id, page.items);
    const now = queue.clock.now();
    const scan = page.cursor === null ? null : { cursor: page.cursor, frozenAt };
    const dueAt = operation.dueAt === null ? null : now;
    const counts = { total: operation.total + page.items.length, ignored: operation.ignored + page.ignored };
    await saveOperation(tx, settled({ ...operation, ...counts, scan, dueAt }, now));
  });
}

/** For each entry, the live groups of its message's topic that it names. */
async function groupsNamed(
  queue: QueueContext,
  actor: Actor,
  named: readonly NamedDelivery[],
): Promise<StoredGroup[][]> {
  const messages = await readMessageHeads(
    queue.db,
    named.map(({ id }) => Number(id)),
  );
  const topicIds = [...new Set([...messages.values()].map(({ topicId }) => topicId))];
  // A message outside the actor's topics is skipped as a deleted one is, so that nothing tells that it exists.
  const groups = (await readGroups(queue.db, topicIds)).filter(({ topicName }) => coversTopic(actor, topicName));
  const chosen = named.map(({ id, group }) => {
    const topicId = messages.get(Number(id))?.topicId;
    return groups.filter((row) => row.topicId === topicId && (group == null || row.name === group));
  });
  if (chosen.reduce((count, rows) => count + rows.length, 0) > LIMITS.deliveriesPerPublish) {
    const detail = `"deliveries" stands for more than the limit of ${LIMITS.deliveriesPerPublish}. Name the groups, or use a filter.`;
    throw new Problem("limit_exceeded", detail);
  }
  return chosen;
}

export async function freezeList(
  queue: QueueContext,
  actor: Actor,
  action: Action,
  named: readonly NamedDelivery[],
): Promise<FrozenSet> {
  const groups = await groupsNamed(queue, actor, named);
  const refs = named.map(({ id }, index) =>
    (groups[index] ?? []).map((row) => ({ groupId: row.id, messageId: Number(id) })),
  );
  const found = await queue.db.snapshot((view) => readDeliveries(view, refs.flat()));
  const deliveries = new Map(found.map((delivery) => [refKey(delivery), delivery]));
  const applies = await appliesTest(queue.db, action, found);
  const items = new Map<string, Delivery>();
  const skipped = new Set<string>();
  for (const [index, { id, group, state }] of named.entries()) {
    const fitting = (refs[index] ?? [])
      .flatMap((ref) => deliveries.get(refKey(ref)) ?? [])
      .filter((delivery) => applies(delivery, state));
    for (const delivery of fitting) items.set(refKey(delivery), delivery);
    if (fitting.length === 0) skipped.add(`${id} ${group ?? ""}`);
  }
  const topics = [...new Set(groups.flat().map(({ topicName }) => topicName))].sort();
  return { topics, items: [...items.values()], skipped: skipped.size, ignored: 0, scan: null };
}
