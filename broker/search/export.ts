import { stringify } from "csv-stringify/sync";
import { LIMITS } from "../../contract/limits.ts";
import type { ExportedMessage } from "../../contract/look/deliveries.ts";
import { readMessageHeads, readMessages } from "../../db/queue/messages.ts";
import { NO_GROUP } from "../../db/queue/windows.ts";
import type { Delivery } from "../../domain/delivery.ts";
import type { Actor } from "../access/actor.ts";
import { presentMessage } from "../engine/messages/present.ts";
import type { Ground } from "../ground/ground.ts";
import { groupedBy } from "../insight/rates.ts";
import type { Scope } from "../insight/scope.ts";
import { scopeOfList } from "./list.ts";
import { factsOf, failuresOf } from "./present.ts";
import { withinBytes } from "./scan/by-message.ts";
import { type ScanFilter, scanPage } from "./scan/scan.ts";

const PAGE = 500;
const BYTES_AT_ONCE = 4 << 20;

const CSV_COLUMNS = [
  ...["id", "topic", "group", "state", "archived", "attempts", "deadReason", "key", "routingKey", "orderKey"],
  ...[
    "publishedAt",
    "lastAttemptAt",
    "consumer",
    "version",
    "lastError",
    "contentType",
    "headers",
    "data",
    "dataBase64",
  ],
];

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
    for (const ids of withinBytes(
      [...deliveries.keys()].flatMap((id) => heads.get(id) ?? []),
      BYTES_AT_ONCE,
    )) {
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

/** A spreadsheet runs a cell that starts like a formula, also after blanks, and rounds a long number. */
function asText(cell: string): string {
  return /^\s*[=+\-@＝＋－＠]|^[\t\r\n]|^\d{16}\d*$/.test(cell) ? `'${cell}` : cell;
}

async function* asCsv(batches: AsyncIterable<ExportedMessage[]>): AsyncGenerator<string> {
  const options = {
    columns: CSV_COLUMNS,
    record_delimiter: "windows",
    // Where the list separator is a semicolon, an unquoted cell would be split there.
    quoted_string: true,
    cast: { string: asText, boolean: String },
  } as const;
  // Without the mark, Excel takes the file for a legacy encoding.
  yield `\ufeff${CSV_COLUMNS.join(",")}\r\n`;
  for await (const messages of batches) {
    for (const { deliveries, ...message } of messages) {
      for (const delivery of deliveries.length > 0 ? deliveries : [{}])
        yield stringify([{ ...message, ...delivery }], options);
    }
    yield "";
  }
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
