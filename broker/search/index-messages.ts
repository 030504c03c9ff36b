import { insertLinks } from "../../db/insight/copies.ts";
import { type IndexedValue, insertValues } from "../../db/search/values.ts";
import type { Transaction } from "../../db/session.ts";
import type { StoredTopic } from "../../domain/catalog.ts";
import type { StoredMessage } from "../../domain/message.ts";
import { valuesToIndex } from "./content/value-index.ts";
import { linkOf } from "./links.ts";

/** Adds new messages to the indexes that search keeps, in the transaction that stores them. */
export function indexMessages(
  tx: Transaction,
  stored: readonly { topic: StoredTopic; message: StoredMessage }[],
): void {
  const links: [parentId: number, messageId: number][] = [];
  const values: IndexedValue[] = [];
  for (const { topic, message } of stored) {
    const link = linkOf(message);
    if (link) links.push([link.parentId, message.id]);
    const { searchFields } = topic.settings;
    if (searchFields.length > 0) values.push(...valuesToIndex(message, searchFields));
  }
  if (links.length > 0) insertLinks(tx, links);
  if (values.length > 0) insertValues(tx, values);
}
