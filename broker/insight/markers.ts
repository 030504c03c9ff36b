import type { ReleaseMarker } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import type { ReleaseRow } from "../../db/insight/releases.ts";

/** Whether a release covers a group, or without a name any part of a topic. */
export function touches(
  { topics, groups }: ReleaseRow,
  { topicName, name }: { topicName: string; name?: string },
): boolean {
  return (topics?.includes(topicName) ?? true) && (name === undefined || (groups?.includes(name) ?? true));
}

export function markerOf({ id, name, at }: Pick<ReleaseRow, "id" | "name" | "at">): ReleaseMarker {
  return { id: String(id), name, at: isoTime(at) };
}
