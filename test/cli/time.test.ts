import { expect, test } from "vitest";
import { readDuration, readTime } from "../../cli/time.ts";

const MINUTE = 60_000;

test.each([
  ["1h30m", 90],
  ["1 hour and 30 minutes", 90],
  ["PT1H30M", 90],
  ["1.5h", 90],
  ["30min", 30],
  ["2H", 120],
  [" 15 min ", 15],
  ["１５m", 15],
  ["1w", 7 * 24 * 60],
  ["0s", 0],
])("%s is %i minutes", (text, minutes) => {
  expect(readDuration(text)).toBe(minutes * MINUTE);
});

test.each(["", "500", "1,5h", "1h30", "1h 30 mni", "-5m", "h", "2026-12-26", "P"])("%j is not a duration", (text) => {
  expect(readDuration(text)).toBeUndefined();
});

test.each([
  "2026-12-26 08:00:00 +0800",
  "2026-12-26 08:00:00.000+08",
  "2026-12-26T08:00+08:00",
  "2026/12/26 8:00 Asia/Shanghai",
  "2026-12-26 00:00:00 UTC",
  "Sat, 26 Dec 2026 00:00:00 GMT",
  "2026-12-26 Atlantic/Reykjavik",
  "1798243200000",
])("%s names its zone, so nothing is assumed", (text) => {
  expect(readTime(text)).toEqual({ iso: "2026-12-26T00:00:00.000Z" });
});

test.each([
  ["2026-12-26", "2026-12-26T05:00:00.000Z"],
  ["2026-07-01 08:00", "2026-07-01T12:00:00.000Z"],
])("%s is read in the computer's zone, and that is said", (text, iso) => {
  expect(readTime(text)).toEqual({ iso, assumed: expect.stringContaining("America/New_York") });
});

test.each([
  ["01/02/2026", "day or its month"],
  ["2026-02-30", "is not a time"],
  ["2026-12-26 08:00 CST", "several zones"],
  ["202612260800", "a date or epoch"],
  ["20261226080000", "a date or epoch"],
  ["1798243200", "looks like seconds"],
])("%s is refused", (text, fault) => {
  expect(readTime(text)).toEqual({ fault: expect.stringContaining(fault) });
});
