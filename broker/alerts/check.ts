import { isDeepStrictEqual } from "node:util";
import type { ClosingCause } from "../../contract/alerts.ts";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { type ChannelRow, readChannels } from "../../db/alerts/channels.ts";
import {
  deleteIncident,
  type IncidentRow,
  insertIncident,
  readOpenIncidents,
  updateIncident,
} from "../../db/alerts/incidents.ts";
import { insertNotices } from "../../db/alerts/notices.ts";
import { readRules } from "../../db/alerts/rules.ts";
import { claimCheck, lockAlerts } from "../../db/alerts/state.ts";
import { readErasureRevision } from "../../db/erasure/revision.ts";
import type { Transaction } from "../../db/session.ts";
import type { Ground } from "../ground/ground.ts";
import { DELIVER_TASK } from "./deliver.ts";
import { type Judgement, judgeGroups } from "./judge.ts";
import { subjectOf } from "./subject.ts";
import { hurryNotices, shelveNotices } from "./waiting-notices.ts";

export const CHECK_EVERY_MS = 10 * SECOND_MS;
/** Under a rule that waits this long, a figure that hovers around its threshold stays one incident. */
const CALM_MS = MINUTE_MS;

interface Round {
  tx: Transaction;
  now: number;
  channels: ChannelRow[];
  /** The subjects that have got a new alert. */
  alerted: Set<string>;
}

async function noteBreach(round: Round, judgement: Judgement, open: IncidentRow | undefined): Promise<void> {
  const { tx, now, channels } = round;
  const { rule, topic, group, evidence } = judgement;
  if (!evidence) return;
  const fresh = { state: "suspected", since: now, calmSince: null, clearedAt: null } as const;
  const before = open ?? (await insertIncident(tx, { kind: rule.kind, topic, group, evidence, told: [], ...fresh }));
  const starts = before.state === "suspected";
  if (starts && now - before.since < rule.forMs) return;
  const untold = channels
    .filter(({ id, name, enabled }) => enabled && (rule.channels?.includes(name) ?? true) && !before.told.includes(id))
    .map(({ id }) => id);
  const isPeak = starts || evidence.value > before.evidence.value;
  // A release's reason is kept up to date, since it tells at the end whether the trouble was over.
  const { reason, threshold } = evidence;
  const isSame = threshold === before.evidence.threshold && isDeepStrictEqual(reason, before.evidence.reason);
  if (!isPeak && isSame && untold.length === 0 && before.calmSince === null) return;
  const change = {
    state: "firing" as const,
    calmSince: null,
    evidence: isPeak ? evidence : { ...before.evidence, reason, threshold },
    told: [...before.told, ...untold],
  };
  await updateIncident(tx, before.id, change);
  await insertNotices(tx, { ...before, ...change }, untold, now);
  if (untold.length > 0) round.alerted.add(subjectOf(before));
}

async function noteCalm(
  { tx, now, channels }: Round,
  incident: IncidentRow,
  calmMs: number,
  closedBecause?: ClosingCause,
): Promise<void> {
  if (incident.state === "suspected") return deleteIncident(tx, incident.id);
  const calmSince = incident.calmSince ?? now;
  if (now - calmSince < calmMs) return updateIncident(tx, incident.id, { calmSince });
  const change = { state: "cleared", clearedAt: calmSince, evidence: { ...incident.evidence, closedBecause } } as const;
  const told = channels.filter(({ id }) => incident.told.includes(id));
  await updateIncident(tx, incident.id, change);
  await insertNotices(
    tx,
    { ...incident, ...change },
    told.map(({ id }) => id),
    now,
  );
  for (const { id, enabled } of told) if (!enabled) await shelveNotices(tx, id);
}

/** An incident and its notices are written together under one lock, so however many nodes check, it is told once. */
export async function checkRules(ground: Ground): Promise<boolean> {
  const { db, clock } = ground;
  if (!(await claimCheck(db, clock.now(), CHECK_EVERY_MS))) return false;
  const erasures = await readErasureRevision(db);
  const [rules, seen] = [await readRules(db), await readOpenIncidents(db)];
  const { watched, unwatched } = await judgeGroups(ground, rules, seen);
  if (seen.length === 0 && watched.size === 0) return false;
  const seenIds = new Set(seen.map(({ id }) => id));
  await db.transaction(async (tx) => {
    await lockAlerts(tx);
    // What was read may quote an error that has been erased since.
    if ((await readErasureRevision(tx)) !== erasures) return;
    const round = { tx, now: clock.now(), channels: await readChannels(tx), alerted: new Set<string>() };
    const open = new Map((await readOpenIncidents(tx)).map((incident) => [subjectOf(incident), incident]));
    for (const [subject, judgement] of watched) await noteBreach(round, judgement, open.get(subject));
    for (const [subject, incident] of open) {
      const judgement = watched.get(subject);
      if (judgement?.evidence || !seenIds.has(incident.id)) continue;
      if (judgement) await noteCalm(round, incident, Math.min(judgement.rule.forMs, CALM_MS));
      else await noteCalm(round, incident, 0, unwatched.get(subject) ?? "group_deleted");
    }
    if (round.alerted.size > 0)
      for (const { id } of round.channels) await hurryNotices(tx, id, round.alerted, round.now);
  });
  ground.upkeep.wake(DELIVER_TASK);
  return false;
}
