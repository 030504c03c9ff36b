import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Unacked, type UnackedDelivery } from "../../amqp/channel/unacked.ts";

const tagsOf = (deliveries: UnackedDelivery[]) => deliveries.map(({ tag }) => tag);
const step = fc.tuple(
  fc.constantFrom("add", "add", "add", "skip", "one", "multiple", "all", "rollback", "commit"),
  fc.nat(),
);

test("answers and rollbacks take the tags that a sorted list would give", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 80, size: "max" }), (steps) => {
      const unacked = new Unacked();
      const uncommitted: UnackedDelivery[] = [];
      let open: number[] = [];
      for (const [kind, pick] of [...steps, ["all", 0] as const]) {
        if (kind === "add") open.push(unacked.add(null, null));
        else if (kind === "skip") unacked.nextTag();
        else if (kind === "commit") uncommitted.length = 0;
        else if (kind === "rollback") {
          open = [...open, ...tagsOf(uncommitted)].sort((a, b) => a - b);
          unacked.restore(uncommitted.splice(0));
        } else if (kind === "all" || open.length > 0) {
          const tag = kind === "all" ? 0 : open[pick % open.length]!;
          const expected = open.filter((one) => kind === "all" || (kind === "one" ? one === tag : one <= tag));
          const taken = unacked.take(tag, kind !== "one", "ack");
          expect(tagsOf(taken)).toEqual(expected);
          uncommitted.push(...taken);
          open = open.filter((one) => !expected.includes(one));
        }
        expect(unacked.size).toBe(open.length);
      }
    }),
    { seed: 17, numRuns: 300 },
  );
});

test("answering each with `multiple` does not go through the others", () => {
  const unacked = new Unacked();
  const tags = Array.from({ length: 1000 }, () => unacked.add(null, null));
  const values = vi.spyOn((unacked as any).byTag, "values");
  onTestFinished(() => values.mockRestore());
  for (const tag of tags) unacked.take(tag, true, "ack");
  expect([unacked.size, values.mock.calls.length]).toEqual([0, 0]);
});
