import { DAY_MS, SECOND_MS } from "../../contract/limits.ts";
import { byGroup } from "../../contract/lists.ts";
import { readBacklogs, readBuckets, readCounterSums, readFoldedLevels, type Span } from "../../db/insight/series.ts";
import type { Queryable } from "../../db/session.ts";
import { COARSE_STEP_MS, ceilTo, END_OF_TIME, floorTo, spansSince } from "../insight/steps.ts";
import { spanBefore, spansAfter, WATCH_MS } from "../judging/bounds.ts";
import { type History, historyOf, type Levels } from "../judging/history.ts";
import type { TrafficRange } from "../judging/traffic.ts";

export interface HistoryRequest {
  releasedAt: number;
  /** The time from which the groups are still to be judged. */
  judgedFrom: number;
  now: number;
  groupIds: readonly number[];
  /** Those that need the time before the release too. */
  withoutBaseline: readonly number[];
}

async function readLevels(
  view: Queryable,
  groupIds: readonly number[],
  { step, to }: Span,
): Promise<Map<number, Levels>> {
  if (to === END_OF_TIME) return readFoldedLevels(view, groupIds);
  const backlogs = await readBacklogs(view, groupIds, spansSince(to, step));
  return new Map([...backlogs].map(([id, backlog]) => [id, { due: backlog, backlog }]));
}

/** In one snapshot, so that the levels agree with the buckets. */
export async function readHistories(view: Queryable, request: HistoryRequest): Promise<Map<number, History>> {
  const { releasedAt, judgedFrom, now, groupIds, withoutBaseline } = request;
  const before = spanBefore(releasedAt, now);
  const to = now < releasedAt + WATCH_MS + COARSE_STEP_MS ? END_OF_TIME : ceilTo(releasedAt + WATCH_MS, before.step);
  const [earlier, later, levels] = await Promise.all([
    withoutBaseline.length > 0 ? readBuckets(view, withoutBaseline, [before]) : [],
    readBuckets(view, groupIds, spansAfter(releasedAt, judgedFrom, to, now)),
    readLevels(view, groupIds, { ...before, to }),
  ]);
  const buckets = byGroup([...earlier, ...later]);
  return new Map(
    groupIds.map((id) => [id, historyOf(buckets.get(id) ?? [], levels.get(id) ?? { due: 0, backlog: 0 })]),
  );
}

const YESTERDAY_STEPS = 4;

/** The traffic around the same time a day earlier, for the groups that had some just before that time. */
export async function readYesterday(
  view: Queryable,
  groupIds: readonly number[],
  at: number,
): Promise<Map<number, TrafficRange>> {
  if (groupIds.length === 0) return new Map();
  const from = floorTo(at - DAY_MS, COARSE_STEP_MS) - COARSE_STEP_MS;
  const span = { step: COARSE_STEP_MS, from, to: from + YESTERDAY_STEPS * COARSE_STEP_MS };
  const ranges = new Map<number, TrafficRange>();
  for (const [id, steps] of byGroup(await readCounterSums(view, groupIds, span, COARSE_STEP_MS))) {
    if (steps[0]?.at !== from) continue;
    const rates = steps.map(({ published }) => (published * SECOND_MS) / COARSE_STEP_MS);
    ranges.set(id, { low: rates.length < YESTERDAY_STEPS ? 0 : Math.min(...rates), high: Math.max(...rates) });
  }
  return ranges;
}
