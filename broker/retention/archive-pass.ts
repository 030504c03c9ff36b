import { ID_ORDER_SLACK_MS } from "../../db/queue/id-at-time.ts";
import { type FinishedKind, lockDue, summarisePage } from "../../db/retention/archive.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import { applyAction } from "../engine/deliveries/actions.ts";
import type { QueueContext } from "../engine/engine.ts";
import { STEP, type Sweep, topicStep } from "./sweep.ts";

/** The rest after a pass, for each row that it read and left. It keeps rereading to a few percent of a core. */
const REST_MS_PER_ROW = 0.05;
/** A run of successes is at most one lease long. */
const RUNS_PER_STEP = 25;

/** What a pass has learned, which spares the next ones until they can find something. */
export interface NextPass {
  /** Nothing that it left, and nothing that comes later, finished before this. */
  earliest: number;
  notBefore: number;
}

/**
 * Walks a group's finished deliveries in id order, as far as those published too recently to be due. There is no index
 * on the time of finishing, which would cost every ack. Each pass begins at the lowest id, so one that finished late
 * is passed over, and found by a later pass.
 */
export function archivePass(
  { db, clock, engine }: QueueContext,
  topic: StoredTopic,
  { groupId, kind }: { groupId: number; kind: FinishedKind },
  onEnd: (next: NextPass) => void,
): Sweep {
  const limit = kind === "successRun" ? RUNS_PER_STEP : STEP;
  let afterId = 0;
  let left = 0;
  let earliest = clock.now() - ID_ORDER_SLACK_MS;
  return async (): Promise<boolean> => {
    const cutoff = clock.now() - topic.settings.archiveAfterMs;
    const page = await summarisePage(db, kind, { groupId, afterId, cutoff, limit });
    const { firstDueId: firstId, lastDueId: lastId, lastPublishedAt } = page;
    if (firstId !== null && lastId !== null) {
      const archived = await topicStep(engine, topic, async (t) => {
        await applyAction(t, "archive", await lockDue(t.tx, kind, { groupId, firstId, lastId, cutoff }), { by: null });
        return true;
      });
      if (!archived) return false;
    }
    afterId = page.lastId ?? afterId;
    earliest = Math.min(earliest, page.nextFinishedAt ?? earliest);
    if (page.rows === limit) {
      if (lastPublishedAt === null || lastPublishedAt <= cutoff) {
        left += page.rows - page.due;
        return true;
      }
      earliest = Math.min(earliest, lastPublishedAt - ID_ORDER_SLACK_MS);
    }
    onEnd({ earliest, notBefore: clock.now() + left * REST_MS_PER_ROW });
    return false;
  };
}
