/** What the queue keeps of a failure. Reading `sample`, `title` or `formerFingerprint` takes work, so read them once. */
export interface Cause {
  /** Failures with one cause share it. */
  readonly fingerprint: string;
  /** The error as the delivery's history keeps it, within the limit on error texts. */
  readonly text: string;
  /** A shorter form, which stands for the cause in lists. */
  readonly sample: string;
  readonly title: string;
  /** The fingerprint that release 0.1 would have given it, if that release has used the database. */
  readonly formerFingerprint: string | undefined;
}

/** `named` is the cause as the consumer named it in its ack, if it did. */
export type DescribeFailure = (error: string, named: string | null) => Cause;
