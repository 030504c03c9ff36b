import type { Queryable } from "../session.ts";
import { sql } from "../sql.ts";

export interface LiveTopic {
  id: number;
  name: string;
}

const PAGE_ROWS = 1000;

/** Among these names, or all. Reading in pages lets other requests run between them. */
export async function readLiveTopics(db: Queryable, names: readonly string[] | null): Promise<LiveTopic[]> {
  const topics: LiveTopic[] = [];
  const among = names ? sql`AND name IN (${names})` : sql``;
  for (;;) {
    const page = await db.query<LiveTopic>(sql`SELECT id, name FROM topics
      WHERE live = 1 ${among} AND id > ${topics.at(-1)?.id ?? 0} ORDER BY id LIMIT ${PAGE_ROWS}`);
    topics.push(...page);
    if (page.length < PAGE_ROWS) return topics;
  }
}
