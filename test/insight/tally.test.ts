import fc from "fast-check";
import { expect, test } from "vitest";
import { addDuration, addVersion, detailOf, emptyTally, sumOf } from "../../db/insight/tally.ts";

test("a stored tally reads back as it was written, whatever its versions are called", () => {
  const count = fc.integer({ min: 1, max: 2 ** 40 });
  const durations = fc.array(fc.tuple(fc.nat(300), count));
  const name = fc.option(fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("]],[[1,2]", '"', "7")));
  const versions = fc.array(fc.tuple(name, count, count), { maxLength: 20 });
  fc.assert(
    fc.property(durations, versions, (pairs, triples) => {
      const tally = emptyTally();
      for (const pair of pairs) addDuration(tally, ...pair);
      for (const [version, attempts, failed] of triples)
        addVersion(tally, version, { attempts, failed, firstAt: 5, lastAt: 5 });
      const { durations: _, versions: __, ...counters } = tally;
      expect(sumOf([{ ...counters, at: 5, detail: detailOf(tally) }])).toEqual(tally);
    }),
    { seed: 1 },
  );
});
