import { randomInt } from "node:crypto";

/** Fourteen characters: the time, so that leases are inserted in order, then chance, so that nodes need not agree. */
export function newLeaseId(now: number): string {
  return (
    (now % 36 ** 7).toString(36).padStart(7, "0") +
    randomInt(36 ** 7)
      .toString(36)
      .padStart(7, "0")
  );
}

/** What a receipt stands for. It names the lease, so a late ack cannot finish another consumer's attempt. */
export interface ReceiptRef {
  leaseId: string;
  messageId: number;
}

export function receiptOf({ leaseId, messageId }: { leaseId: string | null; messageId: number }): string {
  return `${leaseId}-${messageId}`;
}

export function readReceipt(receipt: string): ReceiptRef {
  const dash = receipt.indexOf("-");
  return { leaseId: receipt.slice(0, dash), messageId: Number(receipt.slice(dash + 1)) };
}
