import { MINUTE_MS } from "../../contract/limits.ts";
import { FINEST_STEP_MS, LIVE_STEP_MS } from "../insight/steps.ts";
import { LATE_MARKER_MS, type Marker, namesVersion, WATCH_MS } from "./bounds.ts";
import type { Episode } from "./episodes.ts";

const FIX_WITHIN_MS = 10 * MINUTE_MS;

/** The release that an episode began with. `releases` are those of its group, oldest first. */
export function blamedRelease<Release extends Marker>(
  episode: Episode,
  releases: readonly Release[],
): Release | undefined {
  const { startedAt, endedAt, sudden, version } = episode;
  if (!sudden) return undefined;
  const earlier = releases.findLast(({ at }) => at <= startedAt && at > startedAt - WATCH_MS);
  // A marker may be made a moment after its deploy, or longer after if it names the version that fails.
  const late = releases.find(({ at, name }) => {
    if (at <= startedAt || at >= (endedAt ?? Number.POSITIVE_INFINITY)) return false;
    if (namesVersion(name, version)) return at < startedAt + LATE_MARKER_MS;
    return (
      at < startedAt + Math.max(2 * LIVE_STEP_MS, episode.startWithinMs ?? 0) &&
      (earlier?.at ?? 0) < startedAt - LATE_MARKER_MS
    );
  });
  return late ?? earlier;
}

/** The last release that came during an episode, if that recovered soon after. */
export function fixingRelease<Release extends Marker>(
  episode: Episode,
  releases: readonly Release[],
): Release | undefined {
  const { startedAt, endedAt, recovered } = episode;
  if (endedAt === null || !recovered) return undefined;
  const blamed = blamedRelease(episode, releases);
  const during = releases.filter((release) => release.at > startedAt && release !== blamed);
  // By chance, the last failure may come a little before the fix.
  return (
    during.findLast(({ at }) => at <= endedAt && at > endedAt - FIX_WITHIN_MS) ??
    during.find(({ at }) => at > endedAt && at <= endedAt + FINEST_STEP_MS)
  );
}
