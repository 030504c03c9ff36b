import { SECOND_MS } from "../../contract/limits.ts";

/** Reading and judging a bucket takes about 10 µs, so this keeps the judging under a twentieth of a core. */
const REST_PER_BUCKET_MS = 0.25;
const FREE_BUCKETS = 2000;
export const LONGEST_REST_MS = 15 * SECOND_MS;

/** How long the result of judging this many buckets is used before they are judged again. */
export function restAfter(buckets: number): number {
  return buckets <= FREE_BUCKETS ? 0 : Math.min(Math.round(buckets * REST_PER_BUCKET_MS), LONGEST_REST_MS);
}
