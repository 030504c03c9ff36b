export interface VersionTally {
  attempts: number;
  failed: number;
  /** The first and the last bucket that it is in. */
  firstAt: number;
  lastAt: number;
}

interface Counters {
  published: number;
  succeeded: number;
  failed: number;
  retries: number;
  died: number;
  /** The change in the backlog. Its level at any time is the present one less the changes since. */
  growth: number;
}

/** What happened in a stretch of time. Tallies add up in any order, so the ledger need not be folded in order. */
export interface Tally extends Counters {
  /** Answered attempts by `durationBucket`, with holes. */
  durations: number[];
  versions: Map<string | null, VersionTally>;
}

/** A tally as its row has it. A page reads thousands, so the detail stays text until it is added to a sum. */
export interface StoredTally extends Counters {
  at: number;
  detail?: string;
}

type Detail = [durations: [number, number][], versions: [string | null, number, number][]];

export const TALLY_COUNTS = ["published", "succeeded", "failed", "retries", "died", "growth"] as const;

const MOST_VERSIONS = 20;

export function emptyTally(): Tally {
  return { published: 0, succeeded: 0, failed: 0, retries: 0, died: 0, growth: 0, durations: [], versions: new Map() };
}

export function addDuration({ durations }: Tally, bucket: number, count: number): void {
  durations[bucket] = (durations[bucket] ?? 0) + count;
}

export function addVersion({ versions }: Tally, version: string | null, more: VersionTally): void {
  const known = versions.get(version);
  if (!known) {
    versions.set(version, { ...more });
    return;
  }
  known.attempts += more.attempts;
  known.failed += more.failed;
  known.firstAt = Math.min(known.firstAt, more.firstAt);
  known.lastAt = Math.max(known.lastAt, more.lastAt);
}

export function detailOf({ durations, versions }: Tally): string {
  const busiest = [...versions].sort(([, a], [, b]) => b.attempts - a.attempts).slice(0, MOST_VERSIONS);
  const detail: Detail = [
    durations.flatMap((count, bucket) => [[bucket, count]]),
    busiest.map(([name, { attempts, failed }]) => [name, attempts, failed]),
  ];
  return JSON.stringify(detail);
}

/**
 * Reads the pairs at the start of a detail, `[[[20,12],[22,11]],…`, and returns where its versions begin.
 * JSON.parse would make an array of each pair, which took half the time of a release's page.
 */
function addDurations(sum: Tally, detail: string): number {
  let index = 2;
  const readNumber = (): number => {
    let value = 0;
    for (let digit = detail.charCodeAt(++index) - 48; digit >= 0 && digit <= 9; digit = detail.charCodeAt(++index) - 48)
      value = value * 10 + digit;
    return value;
  };
  while (detail[index] === "[") {
    addDuration(sum, readNumber(), readNumber());
    index += detail[index + 1] === "," ? 2 : 1;
  }
  return index + 2;
}

function addDetail(sum: Tally, detail: string, at: number): void {
  const versions = JSON.parse(detail.slice(addDurations(sum, detail), -1)) as Detail[1];
  for (const [name, attempts, failed] of versions) addVersion(sum, name, { attempts, failed, firstAt: at, lastAt: at });
}

export function addTally(sum: Tally, part: Tally | StoredTally): Tally {
  sum.published += part.published;
  sum.succeeded += part.succeeded;
  sum.failed += part.failed;
  sum.retries += part.retries;
  sum.died += part.died;
  sum.growth += part.growth;
  if ("durations" in part) {
    part.durations.forEach((count, bucket) => {
      addDuration(sum, bucket, count);
    });
    for (const [name, version] of part.versions) addVersion(sum, name, version);
  } else if (part.detail !== undefined) addDetail(sum, part.detail, part.at);
  return sum;
}

export function sumOf(parts: readonly (Tally | StoredTally)[]): Tally {
  return parts.reduce<Tally>(addTally, emptyTally());
}
