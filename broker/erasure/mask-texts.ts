import { ERASED } from "../../contract/erasure.ts";
import { lockPage, type Scan, updateRow } from "../../db/erasure/scan.ts";
import { droppedKeys, errorNotes, errorTexts, type Sought } from "../../db/erasure/traces.ts";
import type { Stage } from "./stage.ts";

/** A stage that masks the value in one column, and keeps the rest of each text. */
function masking<Column extends string>(
  scanOf: (sought: Sought) => Scan<Record<Column, string | null>>,
  column: Column,
): Stage {
  return async ({ t, sought, mentions, erased }, cursor) => {
    if (!mentions.searchesTexts) return null;
    const scan = scanOf(sought);
    const isMentioned = (row: Record<Column, string | null>): boolean => mentions.isIn(row[column]);
    const { rows, next } = await lockPage(t.tx, scan, cursor, isMentioned);
    for (const row of rows.filter(isMentioned)) {
      updateRow(t.tx, scan, row.primaryKey, { [column]: mentions.mask(row[column] ?? "") });
      erased.traces++;
    }
    return next;
  };
}

/** Other messages' errors may name the value, as when one error fails a whole batch. */
export const maskErrorTexts: Stage = masking(errorTexts, "error");

export const maskNotes: Stage = masking(errorNotes, "note");

export const eraseDroppedKeys: Stage = async ({ t, sought, mentions, erased }, cursor) => {
  const scan = droppedKeys(sought);
  const { rows, next } = await lockPage(t.tx, scan, cursor);
  for (const { primaryKey } of rows.filter(({ key }) => mentions.isIn(key))) {
    updateRow(t.tx, scan, primaryKey, { last_key: ERASED });
    erased.traces++;
  }
  return next;
};
