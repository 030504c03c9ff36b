/** A step that is not over would look like a drop. So its count takes in the end of the step before, up to a whole one. */
export function withWholeLastStep(counts: readonly number[], elapsed: number): number[] {
  const before = counts.at(-2) ?? 0;
  return counts.map((count, index) => (index === counts.length - 1 ? count + before * (1 - elapsed) : count));
}
