import type { DeliveryFilter } from "../../contract/filter.ts";
import { groupedBy } from "../../contract/lists.ts";
import type { ErrorTexts } from "../../contract/look/errors.ts";
import { readErrorDigests, readLastFailures } from "../../db/causes/last-failures.ts";
import { refKey } from "../../domain/delivery.ts";
import type { Actor } from "../access/actor.ts";
import { errorTitle } from "../error-text/error-title.ts";
import type { Ground } from "../ground/ground.ts";
import { readableScope } from "../insight/scope.ts";
import { scanPage } from "../search/scan/scan.ts";

const MOST_COUNTED = 5000;
const MOST_TEXTS = 10;

/** Counts the exact texts of a cause's newest deliveries. They are read from the history, so no copy of them is kept. */
export async function listErrorTexts(ground: Ground, actor: Actor, filter: DeliveryFilter): Promise<ErrorTexts> {
  const scope = await readableScope(ground, actor, filter);
  return ground.db.snapshot(async (view) => {
    const { deliveries, nextCursor } = await scanPage(view, scope, filter, { limit: MOST_COUNTED });
    const digests = await readErrorDigests(view, deliveries);
    const byDigest = [...groupedBy(deliveries, (one) => digests.get(refKey(one))?.digest)];
    const all = byDigest.flatMap(([digest, [newest, ...rest]]) =>
      digest && newest ? { digest, newest, count: rest.length + 1 } : [],
    );
    const commonest = all.sort((a, b) => b.count - a.count).slice(0, MOST_TEXTS);
    const failures = await readLastFailures(
      view,
      commonest.map(({ newest }) => newest),
    );
    const texts = commonest.map(({ digest, newest, count }) => {
      const text = failures.get(refKey(newest))?.error ?? "";
      return { digest, title: errorTitle(text), text, count, messageId: String(newest.messageId) };
    });
    return { texts, distinct: all.length, counted: deliveries.length, complete: nextCursor === null };
  });
}
