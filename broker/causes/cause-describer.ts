import { chunked } from "../../contract/lists.ts";
import {
  type FormerSample,
  hasFormerCauses,
  readSuccessors,
  readUnmatchedSamples,
  saveSuccessors,
} from "../../db/causes/former-causes.ts";
import { readLastFailures } from "../../db/causes/last-failures.ts";
import type { Database } from "../../db/database.ts";
import { errorKey, readExampleIds } from "../../db/insight/errors.ts";
import type { DescribeFailure } from "../../domain/cause.ts";
import { type DeliveryRef, refKey } from "../../domain/delivery.ts";
import { describeFailure } from "./describe-failure.ts";
import { fingerprint } from "./fingerprint.ts";

/** The most recent causes of release 0.1 keep their fingerprints. Older ones pass on their age and note only. */
const MOST_KEPT = 5000;
const AT_ONCE = 250;

/** Describes failures, so that a cause which was stored before the upgrade goes on under the same fingerprint. */
export class CauseDescriber {
  private readonly db: Database;
  private keptFingerprints: Map<string, string> | null = null;

  readonly describe: DescribeFailure = (error, named) => describeFailure(error, named, this.keptFingerprints);

  constructor(db: Database) {
    this.db = db;
  }

  /** Runs once, after the migrations and before the first ack. */
  async load(): Promise<void> {
    if (!(await hasFormerCauses(this.db))) return;
    const unmatched = await readUnmatchedSamples(this.db, MOST_KEPT);
    for (const some of chunked(unmatched, AT_ONCE)) {
      const samples = await this.whole(some);
      const successors = samples.map((row) => ({ ...row, successor: fingerprint(row.sample) }));
      await this.db.transaction(async (tx) => saveSuccessors(tx, successors));
    }
    // Where the present rules join several causes, the most recent comes last, and so is the one that goes on.
    this.keptFingerprints = new Map((await readSuccessors(this.db)).map((row) => [row.successor, row.fingerprint]));
  }

  /** A long sample has lost its middle, which the history of a delivery still has. */
  private async whole(samples: FormerSample[]): Promise<FormerSample[]> {
    const cut = samples.filter(({ sample }) => sample.includes("\n…\n"));
    const ids = await readExampleIds(this.db, cut);
    const exampleOf = (row: FormerSample): DeliveryRef => ({
      groupId: row.groupId,
      messageId: ids.get(errorKey(row)) ?? 0,
    });
    const failures = await readLastFailures(this.db, cut.map(exampleOf));
    return samples.map((row) => ({ ...row, sample: failures.get(refKey(exampleOf(row)))?.error ?? row.sample }));
  }
}
