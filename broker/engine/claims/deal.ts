import { LIMITS } from "../../../contract/limits.ts";
import type { Candidate } from "./by-priority.ts";
import type { Claim, PullTerms } from "./terms.ts";

/**
 * Up to this many are dealt one by one, as RabbitMQ does. More, and those of a busy group, go in blocks of consecutive
 * ids, which share rows.
 */
const MOST_DEALT_SINGLY = 64;

interface Share {
  pull: PullTerms;
  candidates: Candidate[];
  bytesLeft: number;
}

/**
 * Shares the first of the candidates out among pulls. A plain pull takes all that it wants, first come first.
 * Subscriptions of the highest priority take turns until they are full, and then those of the next.
 */
export function deal(
  { pulls, isBusy }: Pick<Claim, "pulls" | "isBusy">,
  candidates: readonly Candidate[],
  budget: { bytes: number },
): Candidate[][] {
  const shares = pulls.map(
    (pull): Share => ({ pull, candidates: [], bytesLeft: pull.maxBytes ?? LIMITS.responseBytes }),
  );
  const priorityOf = ({ pull }: Share): number => pull.push?.priority ?? 0;
  let taken = 0;
  // The first always fits, however large it is.
  const wantsMore = ({ pull, bytesLeft, candidates: { length } }: Share): boolean => {
    const next = candidates[taken];
    if (!next || length >= pull.max) return false;
    return length === 0 ? budget.bytes > 0 : next.after.responseBytes <= bytesLeft && (!pull.push || budget.bytes > 0);
  };
  for (const priority of [...new Set(shares.map(priorityOf))].sort((a, b) => b - a)) {
    let wanting = shares.filter((share) => priorityOf(share) === priority);
    while (wanting.length > 0) {
      const left = candidates.length - taken;
      const even = left > MOST_DEALT_SINGLY ? Math.ceil(left / wanting.length) : 1;
      const block = isBusy ? Math.max(even, MOST_DEALT_SINGLY) : even;
      for (const share of wanting) {
        for (let count = share.pull.push ? block : share.pull.max; count > 0 && wantsMore(share); count--) {
          const candidate = candidates[taken++] as Candidate;
          share.candidates.push(candidate);
          share.bytesLeft -= candidate.after.responseBytes;
          budget.bytes -= candidate.after.responseBytes;
        }
      }
      wanting = wanting.filter((share) => share.pull.push && wantsMore(share));
    }
  }
  return shares.map((share) => share.candidates);
}
