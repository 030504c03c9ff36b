import { tickMessages } from "../../contract/schedule-rules.ts";
import type { TopicSettings } from "../../contract/topics.ts";
import { readPage } from "../../db/erasure/scan.ts";
import { schedulesIn } from "../../db/erasure/traces.ts";
import { deleteSchedules } from "../../db/schedules/schedules.ts";
import type { Cursor, Subject } from "../../db/schema/erasure.ts";
import type { Queryable } from "../../db/session.ts";
import { type Draft, toDrafts } from "../engine/messages/draft.ts";
import { keyAtPath } from "../engine/messages/key-path.ts";
import { hasValue } from "../search/content/field-values.ts";
import type { Stage } from "./stage.ts";

function keyOf({ key, body }: Draft, topicSettings: string | null): string | null {
  const { keyPath } = JSON.parse(topicSettings ?? "{}") as Partial<TopicSettings>;
  return key ?? (keyPath && typeof body === "string" ? keyAtPath(body, keyPath) : null);
}

/** Among the next schedules, those that would publish a message of the subject. */
export async function findSchedules(
  view: Queryable,
  { value, field, topic }: Subject,
  after: Cursor,
): Promise<{ ids: number[]; next: Cursor | null }> {
  const { rows, next } = await readPage(view, schedulesIn({ topics: topic === null ? null : [topic] }), after);
  const matching = rows.filter((row) =>
    toDrafts(tickMessages(row, [0]), { maxBodyBytes: Number.POSITIVE_INFINITY, now: 0 }).some((draft) =>
      field === null ? keyOf(draft, row.topicSettings) === value : hasValue(draft, field, value),
    ),
  );
  return { ids: matching.map(({ primaryKey: [id] }) => Number(id)), next };
}

export const eraseSchedules: Stage = async ({ t, work, erased }, cursor) => {
  const { ids, next } = await findSchedules(t.tx, work.subject, cursor);
  deleteSchedules(t.tx, ids);
  erased.schedules += ids.length;
  return next;
};
