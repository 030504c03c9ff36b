import { readLastIdUpTo } from "../../../db/insight/find-messages.ts";
import type { DeliverySource, IdRange } from "../../../db/queue/windows.ts";
import { highestFirst, past, type ScanStep, type Search } from "./search.ts";

const GROWTH = 8;
const MOST_SIFTED = 50_000;

async function siftsTooMany(
  { view, scope }: Search,
  sources: readonly DeliverySource[],
  range: IdRange,
): Promise<boolean> {
  if ((range.high - range.low + 1) * scope.fanOut <= MOST_SIFTED) return false;
  const sifting = sources.filter((source) => source.sifts);
  const counts = await Promise.all(sifting.map((source) => source.count(view, range, MOST_SIFTED)));
  return counts.includes(MOST_SIFTED);
}

/**
 * No index orders deliveries by id across groups, since every publish would pay for it. So this reads every group's
 * part of one window of ids, and widens the window where matches are sparse. The cost follows the number of groups and
 * the size of the page, whatever is stored.
 */
export async function* byWindow(search: Search, sources: readonly DeliverySource[]): AsyncGenerator<ScanStep> {
  const { view, scope, wanted } = search;
  // More than a page and a message's deliveries together, so that an overfull window can always be narrowed.
  const overfull = 2 * wanted + scope.fanOut + 200;
  let high = search.below.messageId;
  let width = Math.ceil(wanted / scope.fanOut) + 1;
  let growth = GROWTH;
  while (high >= search.low) {
    const range = { low: Math.max(search.low, high - width + 1), high };
    if (await siftsTooMany(search, sources, range)) {
      width = Math.ceil((high - range.low) / 4);
      growth = 1.5;
      continue;
    }
    const [read, next] = await Promise.all([
      Promise.all(sources.map((source) => source.read(view, range, overfull))),
      readLastIdUpTo(view, range.low - 1),
    ]);
    const deliveries = read.flat().sort(highestFirst);
    if (read.some((rows) => rows.length >= overfull)) {
      width = high - (deliveries[wanted]?.messageId ?? high) + 1;
      continue;
    }
    yield { deliveries, reached: past(range.low) };
    high = range.low - 1;
    // Ids jump by up to 10^14 when a node starts. Such a gap is crossed in one step.
    if (high - next > width) high = next;
    else if (deliveries.length < wanted)
      width = Math.ceil(width * (deliveries.length * growth < wanted ? growth : 1.5));
  }
}
