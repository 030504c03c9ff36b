import type { Cause } from "../../domain/cause.ts";
import { errorTitle } from "../error-text/error-title.ts";
import { sampleOf, storedText } from "../error-text/shorten-error.ts";
import { fingerprint, fingerprintOfName } from "./fingerprint.ts";
import { formerFingerprint } from "./former-fingerprint.ts";

/** What is needed only once for each cause in a transaction is worked out when it is read. */
class Failure implements Cause {
  readonly fingerprint: string;
  readonly text: string;
  private readonly error: string;
  private readonly named: string | null;
  private readonly mayHaveFormer: boolean;

  constructor(error: string, named: string | null, keptFingerprints: ReadonlyMap<string, string> | null) {
    const own = named === null ? fingerprint(error) : fingerprintOfName(named);
    const kept = keptFingerprints?.get(own);
    this.fingerprint = kept ?? own;
    this.text = storedText(error);
    this.error = error;
    this.named = named;
    this.mayHaveFormer = keptFingerprints !== null && kept === undefined && named === null;
  }

  get sample(): string {
    return sampleOf(this.error);
  }

  get title(): string {
    return this.named?.replace(/\s+/g, " ") ?? errorTitle(this.error);
  }

  get formerFingerprint(): string | undefined {
    return this.mayHaveFormer ? formerFingerprint(this.error) : undefined;
  }
}

/**
 * In a database that release 0.1 has used, `keptFingerprints` gives the fingerprints that its causes keep, by those
 * that the present rules would give them.
 */
export function describeFailure(
  error: string,
  named: string | null,
  keptFingerprints: ReadonlyMap<string, string> | null = null,
): Cause {
  return new Failure(error, named, keptFingerprints);
}
