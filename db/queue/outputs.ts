import type { DeliveryRef } from "../../domain/delivery.ts";
import type { Queryable, Transaction } from "../session.ts";
import { replacing, sql } from "../sql.ts";
import { rowsAt } from "./find-deliveries.ts";

/** What a consumer has reported of a delivery, as JSON text. */
export interface Output extends DeliveryRef {
  kind: "result" | "progress";
  json: string;
}

export function saveOutputs(tx: Transaction, outputs: readonly Output[]): void {
  tx.deferInsert(
    sql`INSERT INTO outputs (message_id,group_id,kind,json)`,
    outputs.map(({ messageId, groupId, kind, json }) => [messageId, groupId, kind, json]),
    replacing("json"),
  );
}

export function deleteOutputs(tx: Transaction, refs: readonly DeliveryRef[]): void {
  if (refs.length > 0) tx.defer(sql`DELETE d FROM ${rowsAt("outputs", refs)}`);
}

/** A message's, in all its groups. */
export function readOutputs(db: Queryable, messageId: number): Promise<Output[]> {
  return db.query<Output>(
    sql`SELECT message_id AS messageId, group_id AS groupId, kind, json FROM outputs WHERE message_id = ${messageId}`,
  );
}
