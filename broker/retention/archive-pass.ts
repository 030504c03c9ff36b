import { lockDeliveries } from "../../db/queue/find-deliveries.ts";
import { ID_ORDER_SLACK_MS } from "../../db/queue/id-at-time.ts";
import {
  archivePlainSuccesses,
  type DueRange,
  RangeChanged,
  readDueDetours,
  readStretch,
  type Shelf,
} from "../../db/retention/archive.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { Broker } from "../broker.ts";
import { applyAction } from "../engine/deliveries/actions.ts";
import { holdTopic, STEP, type Sweep } from "./sweep.ts";

/** The rest after a pass, for each row that it read and left. It keeps rereading to a few percent of a core. */
const REST_MS_PER_ROW = 0.05;

/** What a pass has learned, which spares the next ones until they can find something. */
export interface Outlook {
  /** Nothing that it left, and nothing that comes later, finished before this. */
  earliest: number;
  restUntil: number;
}

/** Returns false if the topic has changed. */
function archiveRange(broker: Broker, topic: StoredTopic, shelf: Shelf, range: DueRange): Promise<boolean> {
  return broker.engine.transact(async (t) => {
    if (!(await holdTopic(t.tx, topic))) return false;
    if (shelf === "plainSuccess") {
      await archivePlainSuccesses(t.tx, range, t.now);
      return true;
    }
    const locked = await lockDeliveries(t.tx, await readDueDetours(t.tx, shelf, range), ["detours"]);
    const due = locked.filter(({ state, changedAt }) => state === shelf && changedAt <= range.cutoff);
    await applyAction(t, "archive", due, { by: null });
    return true;
  });
}

/**
 * Walks a group's finished deliveries in id order, as far as those published too recently to be due. There is no index
 * on the time of finishing, which would cost every ack. Each pass begins at the lowest id, so one that finished late
 * is passed over, and found by a later pass.
 */
export function archivePass(
  broker: Broker,
  topic: StoredTopic,
  { groupId, shelf }: { groupId: number; shelf: Shelf },
  onEnd: (outlook: Outlook) => void,
): Sweep {
  let afterId = 0;
  let left = 0;
  let earliest = broker.clock.now() - ID_ORDER_SLACK_MS;
  return async (): Promise<boolean> => {
    const cutoff = broker.clock.now() - topic.settings.archiveAfterMs;
    const stretch = await readStretch(broker.db, shelf, { groupId, afterId, cutoff, limit: STEP });
    const { firstDueId: firstId, lastDueId: lastId, lastPublishedAt } = stretch;
    try {
      const anyDue = firstId !== null && lastId !== null;
      if (anyDue && !(await archiveRange(broker, topic, shelf, { groupId, firstId, lastId, cutoff }))) return false;
    } catch (error) {
      if (error instanceof RangeChanged) return true;
      throw error;
    }
    afterId = stretch.lastId ?? afterId;
    earliest = Math.min(earliest, stretch.nextFinishedAt ?? earliest);
    if (stretch.rows === STEP) {
      if (lastPublishedAt === null || lastPublishedAt <= cutoff) {
        left += stretch.rows - stretch.due;
        return true;
      }
      earliest = Math.min(earliest, lastPublishedAt - ID_ORDER_SLACK_MS);
    }
    onEnd({ earliest, restUntil: broker.clock.now() + left * REST_MS_PER_ROW });
    return false;
  };
}
