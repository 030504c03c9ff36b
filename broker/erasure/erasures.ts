import type { Erasure, NewErasure } from "../../contract/erasure.ts";
import { Problem } from "../../contract/problem.ts";
import { isoTime, isoTimeOrNull } from "../../contract/values.ts";
import { type ErasureRow, insertErasure, readErasure, readErasures } from "../../db/erasure/erasures.ts";
import { readLastId } from "../../db/insight/find-messages.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { cutPage, type IdPage } from "../access/page.ts";
import type { Ground } from "../ground/ground.ts";
import { noCounts } from "./counts.ts";
import { Mentions } from "./mentions.ts";
import { authorizedSubject } from "./subject.ts";
import { ERASURES_TASK, FIRST_STAGE } from "./tasks.ts";

function present({ id, work, erased, createdAt, finishedAt, ...row }: ErasureRow): Erasure {
  return {
    id: String(id),
    state: finishedAt === null ? "running" : "done",
    ...row,
    ...erased,
    searchedBackTo: isoTimeOrNull(work?.searchedBackTo),
    createdAt: isoTime(createdAt),
    finishedAt: isoTimeOrNull(finishedAt),
  };
}

/** Records the erasure, which upkeep then carries out. */
export async function createErasure(ground: Ground, actor: Actor, request: NewErasure): Promise<Erasure> {
  const subject = await authorizedSubject(ground, actor, request);
  const mentions = new Mentions(subject.value);
  const reference = request.reference?.trim() || null;
  if (mentions.isIn(reference)) {
    const detail = '"reference" holds the value, and would be kept. Use another, or none.';
    throw new Problem("invalid_request", detail, { field: "reference", rule: "holds_erased_value" });
  }
  const kept = { topic: subject.topic, field: subject.field && mentions.mask(subject.field), reference };
  const row = await ground.db.transaction(async (tx) => {
    const created = await insertErasure(tx, {
      ...kept,
      work: { subject, lastId: await readLastId(tx), stage: FIRST_STAGE, cursor: [], searchedBackTo: null },
      erased: { ...noCounts(), traces: 0 },
      createdBy: actor.name,
      createdAt: ground.clock.now(),
      finishedAt: null,
    });
    const entry = { action: "erasure.start", topic: subject.topic ?? undefined, target: String(created.id) };
    audit(ground, tx, actor, { ...entry, detail: { by: kept.field ?? "key", reference } });
    return created;
  });
  ground.upkeep.wake(ERASURES_TASK);
  return present(row);
}

export async function getErasure({ db }: Ground, actor: Actor, id: string): Promise<Erasure> {
  authorizeEverywhere(actor, "admin");
  const row = await readErasure(db, Number(id));
  if (!row) throw new Problem("not_found", `There is no erasure ${id}.`);
  return present(row);
}

export async function listErasures(
  { db }: Ground,
  actor: Actor,
  { limit, cursor }: IdPage,
): Promise<{ erasures: Erasure[]; nextCursor: string | null }> {
  authorizeEverywhere(actor, "admin");
  const all = await readErasures(db, cursor === undefined ? undefined : Number(cursor), limit + 1);
  const { rows, nextCursor } = cutPage(all, limit);
  return { erasures: rows.map(present), nextCursor };
}
