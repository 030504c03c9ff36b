import { byDue, type Due } from "../../../domain/delivery.ts";

/** Merges by due time, and keeps each list's own order. */
export function oldestFirst<One extends Due>(fresh: One[], detours: readonly One[]): One[] {
  if (detours.length === 0) return fresh;
  const merged: One[] = [];
  let taken = 0;
  for (const detour of detours) {
    for (let next = fresh[taken]; next && byDue(next, detour) < 0; next = fresh[++taken]) {
      merged.push(next);
    }
    merged.push(detour);
  }
  return merged.concat(fresh.slice(taken));
}
