import type { Placement } from "./routing.ts";
import type { AnswerFormat } from "./used-keys.ts";

/** One message's part of the answer to a publish. */
export interface PublishResult {
  placed: Placement;
  duplicate: boolean;
}

/** `count` messages with consecutive ids and offsets that are otherwise alike, as those of a batch mostly are. */
type IdRange = [count: number, id: number, groups: number, duplicate: 0 | 1, partition?: number, offset?: number];

function encode(results: readonly PublishResult[]): string {
  const ranges: IdRange[] = [];
  for (const { placed, duplicate } of results) {
    const { id, groups, partition, offset } = placed;
    const last = ranges.at(-1);
    const alike = last && last[2] === groups && last[3] === Number(duplicate) && last[4] === partition;
    if (alike && last[1] + last[0] === id && (last[5] === undefined || last[5] + last[0] === offset)) last[0]++;
    else if (partition === undefined) ranges.push([1, id, groups, duplicate ? 1 : 0]);
    else ranges.push([1, id, groups, duplicate ? 1 : 0, partition, offset]);
  }
  return JSON.stringify(ranges);
}

function decode(answer: string): PublishResult[] {
  return (JSON.parse(answer) as IdRange[]).flatMap(([count, id, groups, duplicate, partition, offset]) =>
    Array.from({ length: count }, (_, step) => ({
      placed: { id: id + step, groups, partition, offset: offset === undefined ? undefined : offset + step },
      duplicate: duplicate === 1,
    })),
  );
}

export const PUBLISH_RESULTS: AnswerFormat<PublishResult[]> = { encode, decode };
