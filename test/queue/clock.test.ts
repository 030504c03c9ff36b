import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Clock } from "../../broker/ground/clock.ts";

const START = 1_700_000_000_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance", "Date"], now: START }));
afterEach(() => void vi.useRealTimers());

function clockTold(...times: number[]) {
  const clock = new Clock();
  for (const time of times) clock.observe(time);
  return clock;
}

test("the clock stands still through a small correction, and then goes on", () => {
  const clock = clockTold(START, ...Array(5).fill(START - 8));
  const readings = [0, 5, 5].map((ms) => {
    vi.advanceTimersByTime(ms);
    return clock.now() - START;
  });
  expect(readings).toEqual([0, 0, 2]);
});

test("it follows a database whose clock was set back", () => {
  expect(clockTold(START, ...Array(5).fill(START - 60_000)).now()).toBe(START - 60_000);
});
