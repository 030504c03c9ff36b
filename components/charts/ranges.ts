import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/contract/limits.ts";
import { brokerNow } from "../data/broker-clock.ts";

export const RANGES_MS = {
  "15m": 15 * MINUTE_MS,
  "1h": HOUR_MS,
  "6h": 6 * HOUR_MS,
  "1d": DAY_MS,
  "7d": 7 * DAY_MS,
  "30d": 30 * DAY_MS,
};
export type RangeName = keyof typeof RANGES_MS;
export const RANGE_NAMES = Object.keys(RANGES_MS) as RangeName[];

/** The shortest range that shows this time, with something before it to compare with. */
export function rangeCovering(at: string): RangeName {
  return RANGE_NAMES.find((name) => RANGES_MS[name] > 1.25 * (brokerNow() - Date.parse(at))) ?? "30d";
}

/** The part of an address that makes the charts show a time, and go on showing it. While it lasts they stay live. */
export function chartsAround(from: string, to: string | null): { range: RangeName; end?: number } {
  const length = Date.parse(to ?? from) - Date.parse(from);
  const range = RANGE_NAMES.find((name) => RANGES_MS[name] >= 2 * length) ?? "30d";
  const end = Date.parse(to ?? from) + RANGES_MS[range] / 4;
  if (to === null || Date.parse(to) > brokerNow()) return { range: rangeCovering(from) };
  return { range, end: end };
}
