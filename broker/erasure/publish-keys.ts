import { countErased } from "../../db/erasure/found-messages.ts";
import { readTopicIds } from "../../db/erasure/message-places.ts";
import { deleteRow, lockPage } from "../../db/erasure/scan.ts";
import { publishKeys } from "../../db/erasure/traces.ts";
import { PUBLISH_RESULTS } from "../engine/messages/publish-results.ts";
import type { Stage, Step } from "./stage.ts";

/**
 * A key goes if all its messages were erased, or if it holds the value and one of its messages is gone. Any other
 * still keeps other people's messages from being published twice.
 */
async function mustGo({ t, mentions, sought }: Step, key: string, answer: string | null): Promise<boolean> {
  // The answer to a cancel or a reschedule names no messages.
  if (!answer?.startsWith("[")) return mentions.isIn(key);
  const ids = [...new Set(PUBLISH_RESULTS.decode(answer).map(({ placed }) => placed.id))];
  const { erased, stored } = await countErased(t.tx, sought.erasureId, ids);
  return erased === ids.length || (stored < ids.length && mentions.isIn(key));
}

/** Dedup and idempotency keys. */
export const erasePublishKeys: Stage = async (step, cursor) => {
  const { t, sought, mentions, erased } = step;
  const scan = publishKeys(sought, sought.topics && (await readTopicIds(t.tx, sought.topics)));
  const { rows, next } = await lockPage(
    t.tx,
    scan,
    cursor,
    (row) => Boolean(row.firstErased) || mentions.isIn(row.key),
  );
  await Promise.all(
    rows.map(async ({ key, answer, primaryKey }) => {
      if (!(await mustGo(step, key, answer))) return;
      deleteRow(t.tx, scan, primaryKey);
      erased.traces++;
    }),
  );
  return next;
};
