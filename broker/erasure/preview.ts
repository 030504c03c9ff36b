import { z } from "zod";
import { ErasurePreview, type PreviewRequest } from "../../contract/erasure.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTimeOrNull } from "../../contract/values.ts";
import { readLastId, readPublishTime } from "../../db/insight/find-messages.ts";
import { readDeliveries } from "../../db/queue/find-deliveries.ts";
import type { Subject } from "../../db/schema/erasure.ts";
import type { Queryable } from "../../db/session.ts";
import type { MessageHead } from "../../domain/message.ts";
import type { Actor } from "../access/actor.ts";
import { auditAfterwards } from "../access/audit.ts";
import type { Ground } from "../ground/ground.ts";
import { readChildren } from "./copies.ts";
import { countMessages, noCounts } from "./counts.ts";
import { Mentions } from "./mentions.ts";
import { inBatches } from "./references.ts";
import { findSchedules } from "./schedules.ts";
import { Search } from "./search.ts";
import { authorizedSubject } from "./subject.ts";

/** A request searches for this long. Its cursor carries the counts so far to the next. */
const REQUEST_MS = 2 * SECOND_MS;
const LINKS_PER_STEP = 10_000;
const EXAMPLES = 5;

const Progress = z.object({
  /** The highest id that is left to search; null if none is. */
  high: z.int().nullable(),
  schedulesAfter: z.array(z.int()).max(1).nullable(),
  found: ErasurePreview.omit({ searchesTexts: true, searchedBackTo: true, nextCursor: true }),
});
type Progress = z.output<typeof Progress>;

function decode(cursor: string): Progress {
  try {
    return Progress.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw new Problem("invalid_request", '"cursor" is not one that a preview gave. Leave it out to begin again.');
  }
}

/** Counts messages, and those of their descendants that the search does not find by itself. */
async function countWithCopies(
  view: Queryable,
  search: Search,
  found: Progress["found"],
  messages: MessageHead[],
): Promise<void> {
  let linksLeft = LINKS_PER_STEP;
  for (let parents = messages; parents.length > 0; ) {
    for (const batch of await inBatches(view, parents))
      await countMessages(view, found, batch.messages, await readDeliveries(view, batch.refs));
    const { links, copies, followers } = await readChildren(view, parents, linksLeft);
    linksLeft -= links.length;
    found.atLeast ||= linksLeft === 0;
    const withValue = await search.whichHaveValue([...copies, ...followers]);
    const isMissed = (head: MessageHead): boolean => !(withValue.has(head.id) && search.covers(head));
    parents = copies.filter(isMissed);
    // The search has counted these as staying, or is about to.
    found.elsewhere -= parents.filter(({ id }) => withValue.has(id)).length;
    found.followers += followers.filter(({ id }) => !withValue.has(id)).length;
  }
}

async function takeStep(view: Queryable, subject: Subject, progress: Progress): Promise<void> {
  const { found, high, schedulesAfter } = progress;
  if (schedulesAfter) {
    const { ids, next } = await findSchedules(view, subject, schedulesAfter);
    found.schedules += ids.length;
    progress.schedulesAfter = next?.map(Number) ?? null;
  } else if (high !== null) {
    const search = await Search.open(view, subject);
    const step = await search.step({ low: 1, high });
    found.examples = [...found.examples, ...step.messages.map(({ id }) => String(id))].slice(0, EXAMPLES);
    found.elsewhere += step.elsewhere.length;
    await countWithCopies(view, search, found, step.messages);
    progress.high = step.high;
  }
}

export async function previewErasure(ground: Ground, actor: Actor, request: PreviewRequest): Promise<ErasurePreview> {
  const { db } = ground;
  const subject = await authorizedSubject(ground, actor, request);
  const nothing = { ...noCounts(), examples: [], followers: 0, elsewhere: 0, atLeast: false };
  const progress: Progress = request.cursor
    ? decode(request.cursor)
    : { high: await readLastId(db), schedulesAfter: [], found: nothing };
  if (!request.cursor) {
    const topic = subject.topic ?? undefined;
    await auditAfterwards(ground, actor, { action: "erasure.preview", topic, target: topic ?? "all topics" });
  }
  const stopAt = performance.now() + REQUEST_MS;
  while (progress.high !== null && performance.now() < stopAt)
    await db.snapshot((view) => takeStep(view, subject, progress));
  const { high, found } = progress;
  return {
    ...found,
    elsewhere: Math.max(found.elsewhere, 0),
    searchesTexts: new Mentions(subject.value).searchesTexts,
    searchedBackTo: high === null ? null : isoTimeOrNull(await readPublishTime(db, high)),
    nextCursor: high === null ? null : Buffer.from(JSON.stringify(progress)).toString("base64url"),
  };
}
