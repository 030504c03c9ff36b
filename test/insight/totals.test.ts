import fc from "fast-check";
import { expect, test } from "vitest";
import { addDetail, detailOf } from "../../db/insight/detail.ts";
import { addEntry, COUNTERS, emptyTotals } from "../../db/insight/totals.ts";

test("a stored bucket reads back as it was written, whatever its versions and consumers are called", () => {
  const count = fc.integer({ min: 1, max: 2 ** 40 });
  const histogram = fc.dictionary(fc.nat(300).map(String), count);
  const name = fc.option(fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("]],[[1,2]", '"', "7")));
  const attempts = fc.record({
    consumer: name,
    version: name,
    succeeded: count,
    failed: count,
    retries: count,
    lost: count,
  });
  const activity = fc.record({
    published: count,
    dueGrowth: fc.integer(),
    deaths: fc.record({ expired: count, rejected: count }),
    durations: histogram,
    waits: histogram,
    attempts: fc.array(attempts, { maxLength: 8 }),
    errors: fc.dictionary(
      fc.stringMatching(/^[0-9a-f]{16}$/),
      fc.record({ failures: count, firstFailures: count, dead: count }),
    ),
  });
  fc.assert(
    fc.property(activity, (activity) => {
      const [written, read] = [emptyTotals(), emptyTotals()];
      addEntry(written, { groupId: 1, at: 5, growth: 3, activity });
      for (const name of COUNTERS) read[name] = written[name];
      addDetail(read, detailOf(written, 5), 5);
      expect(read).toEqual(written);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a bucket that version 0.1 stored keeps its handler times and versions", () => {
  const totals = { ...emptyTotals(), succeeded: 6, failed: 4, retries: 5 };
  addDetail(totals, '[[[30,8],[41,2]],[["1.0",10,4]]]', 5);
  expect([totals.durations[30], totals.durations[41], totals.firstFailed]).toEqual([8, 2, 2]);
  expect(totals.versions.get("1.0")).toMatchObject({ attempts: 10, failed: 4 });
});
