import { readLiveTopics } from "../../db/insight/watched-groups.ts";
import type { Ground } from "../ground/ground.ts";
import type { Counters } from "./counters.ts";

export interface TopicCounters {
  topic: string;
  published: number;
  dropped: number;
}

/** Of every live topic among these, or of all. It checks no right. */
export async function readTopicCounters(
  { db }: Ground,
  { published, dropped }: Counters,
  topics: readonly string[] | null,
): Promise<TopicCounters[]> {
  return (await readLiveTopics(db, topics)).map(({ id, name }) => ({
    topic: name,
    published: published.get(name) ?? 0,
    dropped: dropped.get(id) ?? 0,
  }));
}
