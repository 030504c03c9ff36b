import type { Counts } from "@/contract/groups.ts";

export function countUnfinished({ scheduled, pending, processing, retrying }: Counts): number {
  return scheduled + pending + processing + retrying;
}
