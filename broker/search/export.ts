import { LIMITS } from "../../contract/limits.ts";
import { groupedBy } from "../../contract/lists.ts";
import type { ExportedMessage } from "../../contract/look/deliveries.ts";
import { readMessageHeads, readMessages } from "../../db/queue/messages.ts";
import { NO_GROUP } from "../../db/queue/windows.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { Actor } from "../access/actor.ts";
import { presentMessage } from "../engine/messages/present.ts";
import type { Ground } from "../ground/ground.ts";
import type { Scope } from "../insight/scope.ts";
import { withinBytes } from "./content/matching.ts";
import { asCsv } from "./csv.ts";
import { scopeOfList } from "./list.ts";
import { factsOf, failuresOf } from "./present.ts";
import { type ScanFilter, scanPage } from "./scan/scan.ts";

const PAGE = 500;
const BYTES_AT_ONCE = 4 << 20;

/** Pages that never part one message's deliveries. Each has a snapshot of its own, so a slow reader holds nothing. */
async function* wholeMessages(ground: Ground, scope: Scope, filter: ScanFilter): AsyncGenerator<Delivery[]> {
  let heldBack: Delivery[] = [];
  let cursor: string | undefined;
  do {
    const page = await ground.db.snapshot((view) => scanPage(view, scope, filter, { limit: PAGE, cursor }));
    cursor = page.nextCursor ?? undefined;
    const deliveries = [...heldBack, ...page.deliveries];
    heldBack = cursor === undefined ? [] : deliveries.filter(({ messageId }) => messageId === page.reachedId);
    yield deliveries.slice(0, deliveries.length - heldBack.length);
  } while (cursor !== undefined);
}

async function* exported(
  ground: Ground,
  actor: Actor,
  scope: Scope,
  filter: ScanFilter,
): AsyncGenerator<ExportedMessage[]> {
  const { db } = ground;
  for await (const page of wholeMessages(ground, scope, filter)) {
    const deliveries = groupedBy(page, ({ messageId }) => messageId);
    const [heads, failureOf] = await Promise.all([
      readMessageHeads(db, [...deliveries.keys()]),
      failuresOf(db, page, LIMITS.errorBytes),
    ]);
    const linesOf = (id: number): ExportedMessage["deliveries"] =>
      (deliveries.get(id) ?? [])
        .filter(({ groupId }) => groupId !== NO_GROUP)
        .map((delivery) => ({ ...factsOf(scope, delivery), ...failureOf(delivery) }));
    // Even an empty page yields, which is when a reader that has hung up is noticed.
    yield [];
    for (const some of withinBytes(
      [...deliveries.keys()].flatMap((id) => heads.get(id) ?? []),
      BYTES_AT_ONCE,
    )) {
      const ids = some.map(({ id }) => id);
      const stored = actor.seesBodies ? await readMessages(db, ids) : heads;
      yield ids
        .flatMap((id) => stored.get(id) ?? [])
        .map((message) => ({
          ...presentMessage(scope.topics.get(message.topicId)?.name ?? "", message),
          deliveries: linesOf(message.id),
        }));
    }
  }
}

async function* asJsonLines(batches: AsyncIterable<ExportedMessage[]>): AsyncGenerator<string> {
  for await (const messages of batches) yield messages.map((message) => `${JSON.stringify(message)}\n`).join("");
}

/** Refuses before the first byte, or returns the text in pieces. Without sight of bodies, it leaves them out. */
export async function exportDeliveries(
  ground: Ground,
  actor: Actor,
  { format, ...filter }: ScanFilter & { format: "jsonl" | "csv" },
): Promise<AsyncGenerator<string>> {
  const batches = exported(ground, actor, await scopeOfList(ground, actor, filter), filter);
  return format === "csv" ? asCsv(batches) : asJsonLines(batches);
}
