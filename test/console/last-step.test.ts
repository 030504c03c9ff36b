import { expect, test } from "vitest";
import { withWholeLastStep } from "../../components/charts/last-step.ts";

test.each([
  ["a steady rate stays level", [60, 60, 15], 0.25, [60, 60, 60]],
  ["a stop shows", [60, 60, 0], 0.75, [60, 60, 15]],
  ["a first failure is not blown up", [0, 0, 1], 0.01, [0, 0, 1]],
  ["a step that is over stays as it is", [60, 5], 1, [60, 5]],
])("in a sparkline's last step, %s", (_name, counts, elapsed, drawn) => {
  expect(withWholeLastStep(counts, elapsed)).toEqual(drawn);
});
