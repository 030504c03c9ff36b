import { sumBy } from "../../contract/lists.ts";
import type { ReasonKind } from "../../contract/look/reason-texts.ts";
import type { Bucket } from "../../db/insight/series.ts";
import { widthOf } from "./history.ts";
import { rateOf } from "./statistics.ts";
import type { Symptom } from "./symptom.ts";

/** What the `count` of each kind counts. */
const COUNTED = {
  exhausted: "exhausted",
  rejected: "rejected",
  expired: "expired",
  overflow: "overflow",
  handed_back: "released",
  lost_leases: "lost",
} as const satisfies { [Kind in ReasonKind]?: keyof Bucket };

function isCounted(kind: ReasonKind): kind is keyof typeof COUNTED {
  return kind in COUNTED;
}

/** A check counts only the last minutes. This gives a symptom that goes on the count since its start. */
export function recounted(symptom: Symptom, buckets: readonly Bucket[]): Symptom {
  const { kind, since, until = Number.POSITIVE_INFINITY } = symptom;
  if (!isCounted(kind)) return symptom;
  const during = buckets.filter((bucket) => bucket.at + widthOf(bucket) > since && bucket.at < until);
  const count = sumBy(during, (bucket) => bucket[COUNTED[kind]]);
  if (symptom.rate === undefined) return { ...symptom, count };
  const finished = sumBy(during, ({ succeeded, died }) => succeeded + died);
  return { ...symptom, count, rate: rateOf({ hits: count, trials: finished }) };
}
