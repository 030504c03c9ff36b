import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import { lockReferenceCounts } from "../../db/queue/messages.ts";
import { readUnheldIds, UNHELD_LISTS, unlist } from "../../db/queue/unheld.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredGroup } from "../../domain/catalog.ts";
import type { QueueContext } from "../engine/engine.ts";

const STEP = 1000;

/** Retention finds a message without a delivery only through the lists, so one that has just lost its last stays there. */
async function unlistReferenced(tx: Transaction, topicId: number, ids: readonly number[]): Promise<void> {
  const references = await lockReferenceCounts(tx, ids);
  unlist(
    tx,
    ids.filter((id) => references.get(id)).map((id) => ({ topicId, id })),
  );
}

/** What a temporary group caught up on stays listed as held by no lasting group. This ends that, once it is one. */
export async function unlistHeldBy({ db }: QueueContext, group: StoredGroup): Promise<void> {
  const { id: groupId, topicId } = group;
  if (group.startsFrom === "latest") return;
  for (const list of UNHELD_LISTS) {
    for (let afterId: number | undefined = 0; afterId !== undefined; ) {
      const ids = await readUnheldIds(db, list, topicId, afterId, STEP);
      const refs = ids.map((messageId) => ({ groupId, messageId }));
      const held = (await db.snapshot((view) => readDeliveries(view, refs))).map(({ messageId }) => messageId);
      if (held.length > 0) await db.transaction((tx) => unlistReferenced(tx, topicId, held));
      afterId = ids[STEP - 1];
    }
  }
}
