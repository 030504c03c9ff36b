import type { ReleaseMarker } from "../../contract/look/figures.ts";
import { isoTime } from "../../contract/values.ts";
import type { ReleaseRow } from "../../db/insight/releases.ts";

export function touches(release: ReleaseRow, topic: string): boolean {
  return release.topics === null || release.topics.includes(topic);
}

export function markerOf({ id, name, at }: ReleaseRow): ReleaseMarker {
  return { id: String(id), name, at: isoTime(at) };
}
