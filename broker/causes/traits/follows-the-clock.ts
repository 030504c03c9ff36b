import type { Column, Outcomes } from "./columns.ts";

const TIME = /^(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d|1\d{9}(?:\d{3})?(?:\.\d+)?$)/;

/**
 * A sequence number or a time only says when a message was published, which is no reason to fail. Failures that break
 * the sequence, as an id of 0 does, are another matter.
 */
export function followsTheClock({ values, owners }: Column, { isFailure }: Outcomes): boolean {
  if (values.length < 10 || typeof values[0] === "object") return false;
  const isTime = TIME.test(String(values[0]));
  const rises = (a: unknown, b: unknown): boolean => {
    if (a === b) return isTime;
    if (typeof a === "string" && typeof b === "string" && a.length !== b.length) return a.length < b.length;
    return (a as number) < (b as number);
  };
  // Far enough apart that the order of concurrent publishers does not matter.
  const lag = Math.ceil(values.length / 20);
  const [all, withFailure] = [
    { pairs: 0, rising: 0 },
    { pairs: 0, rising: 0 },
  ];
  for (const distance of [lag, lag + 1]) {
    for (let index = distance; index < values.length; index++) {
      const failed = isFailure[owners[index] ?? 0] || isFailure[owners[index - distance] ?? 0];
      const rose = Number(rises(values[index - distance], values[index]));
      for (const counts of failed ? [all, withFailure] : [all]) {
        counts.pairs++;
        counts.rising += rose;
      }
    }
  }
  return [all, withFailure].every(({ pairs, rising }) => rising >= 0.85 * pairs);
}
