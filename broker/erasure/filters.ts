// An operation keeps the filter that chose its deliveries, and the audit log has a copy of it.
import { ERASED } from "../../contract/erasure.ts";
import type { DeliveryFilter } from "../../contract/filter.ts";
import { isErasedKey, isWhollyErased } from "../../db/erasure/found-messages.ts";
import { lockPage, readPage, updateRow } from "../../db/erasure/scan.ts";
import { auditEntries, operationFilters } from "../../db/erasure/traces.ts";
import { lockOperation, saveOperation } from "../../db/operations/operations.ts";
import { ended } from "../operations/lifecycle.ts";
import type { Stage, Step } from "./stage.ts";

const VALUES = ["key", "text", "equals", "field"] as const;

/** Changes the filter in place, and returns whether it did. `choseOnlyErased`: it found none but erased messages. */
async function eraseValues(step: Step, filter: DeliveryFilter, choseOnlyErased: boolean): Promise<boolean> {
  const { t, mentions, sought } = step;
  const hasErasedKey = filter.key !== undefined && (await isErasedKey(t.tx, sought.erasureId, filter.key));
  const fields = VALUES.filter((field) => {
    const value = filter[field];
    if (value === undefined || value === ERASED) return false;
    return mentions.isIn(value) || (field === "key" ? hasErasedKey : field !== "field" && choseOnlyErased);
  });
  for (const field of fields) filter[field] = ERASED;
  return fields.length > 0;
}

/** An operation that is still choosing its deliveries cannot go on without its filter, so it is cancelled. */
export const eraseFilters: Stage = async (step, cursor) => {
  const { t, sought, erased } = step;
  const { rows, next } = await readPage(t.tx, operationFilters(sought), cursor);
  for (const { operationId } of rows) {
    const operation = await lockOperation(t.tx, operationId);
    if (!operation?.filter) continue;
    const choseOnlyErased = !operation.scan && (await isWhollyErased(t.tx, sought.erasureId, operationId));
    if (!(await eraseValues(step, operation.filter, choseOnlyErased))) continue;
    await saveOperation(t.tx, operation.scan ? ended(operation, "cancelled", t.now) : operation);
    erased.traces++;
  }
  return next;
};

/** Who did what, and when, stays. */
export const eraseAuditDetails: Stage = async (step, cursor) => {
  const { t, sought, mentions, erased } = step;
  const scan = auditEntries(sought);
  const { rows, next } = await lockPage(t.tx, scan, cursor);
  const changes = rows.map(async (row) => {
    const parsed = JSON.parse(row.detail ?? "null") as { filter?: DeliveryFilter | null; note?: string | null } | null;
    if (parsed?.filter) await eraseValues(step, parsed.filter, false);
    if (parsed?.note) parsed.note = mentions.mask(parsed.note);
    const detail = parsed && JSON.stringify(parsed);
    const target = row.action.startsWith("schedule.") ? mentions.mask(row.target) : row.target;
    if (detail === row.detail && target === row.target) return;
    updateRow(t.tx, scan, row.primaryKey, { detail, target });
    erased.traces++;
  });
  await Promise.all(changes);
  return next;
};
