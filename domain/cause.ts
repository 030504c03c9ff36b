/** What the queue keeps of a failure. */
export interface Cause {
  /** Failures with one cause share it. */
  fingerprint: string;
  /** The error as the delivery's history keeps it, within the limit on error texts. */
  text: string;
  /** A shorter form, which stands for the cause in lists. */
  sample: string;
}

/** `named` is the cause as the consumer named it in its ack, if it did. */
export type DescribeFailure = (error: string, named: string | null) => Cause;
