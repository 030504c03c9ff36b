import v8 from "node:v8";
import { expect, onTestFinished, test, vi } from "vitest";
import { limitHeapGrowth } from "../../server/heap-growth.ts";

test("the heap's limit is tight while the process is large, or cannot tell its size", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const setFlags = vi.spyOn(v8, "setFlagsFromString").mockImplementation(() => {});
  const rss = vi.spyOn(process.memoryUsage, "rss").mockReturnValue(200e6);
  const outOfDescriptors = () => {
    throw new Error("EMFILE: too many open files, uv_resident_set_memory");
  };
  limitHeapGrowth();
  for (const size of [() => 400e6, () => 250e6, outOfDescriptors]) {
    rss.mockImplementation(size);
    vi.advanceTimersByTime(1000);
  }
  expect(setFlags.mock.calls.flat()).toEqual([100, 30, 100, 30].map((percent) => `--heap-growing-percent=${percent}`));
});
