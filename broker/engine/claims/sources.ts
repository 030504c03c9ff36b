import { findSourcesWithWork, type Look, type ReadSource, SOURCES, type Source } from "../../../db/queue/claim.ts";
import type { Transaction } from "../../../db/session.ts";

/** A source that had work is read straight away by this many claims. */
const LIKELY_FOR_CLAIMS = 8;

/**
 * Remembers where a group's claims have lately found work. Most groups use one source, or none while pulls wait for each
 * publish, so the others share one statement that only asks whether they are empty. A wrong guess costs a round trip.
 */
export class Sources {
  private claims = 0;
  private readonly likelyUntil = new Map<Source, number>();

  /** Gives the result of `readAll`, which must issue its first statements at once, and may run twice. */
  async look<Found>(tx: Transaction, look: Look, readAll: (read: ReadSource) => Promise<Found>): Promise<Found> {
    const claim = ++this.claims;
    const unlikely = SOURCES.filter((source) => claim > (this.likelyUntil.get(source) ?? 0));
    const read: ReadSource = async (source, readRows) => {
      const rows = await readRows();
      if (rows.length > 0) this.likelyUntil.set(source, claim + LIKELY_FOR_CLAIMS);
      return rows;
    };
    // The others are asked last, and all are read again together, so that a delivery cannot overtake an older one that
    // was committed to another source meanwhile.
    const [found, missed] = await Promise.all([
      readAll(async (source, readRows) => (unlikely.includes(source) ? [] : read(source, readRows))),
      findSourcesWithWork(tx, look, unlikely),
    ]);
    return missed.length === 0 ? found : readAll(read);
  }
}
