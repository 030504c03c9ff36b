import { recordCopies } from "../../db/insight/copies.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { StoredMessage } from "../../domain/message.ts";

/** Adds new messages to the indexes that search keeps, in the transaction that stores them. */
export function indexMessages(
  tx: Transaction,
  stored: readonly { topic: StoredTopic; message: StoredMessage }[],
): void {
  recordCopies(
    tx,
    stored.map(({ message }) => message),
  );
}
