import { setImmediate as letOthersRun } from "node:timers/promises";
import { RULE_KINDS, type RuleKind } from "../../contract/alert-kinds.ts";
import type { ClosingCause, Evidence } from "../../contract/alerts.ts";
import type { IncidentRow } from "../../db/alerts/incidents.ts";
import type { RuleRow } from "../../db/alerts/rules.ts";
import type { Ground } from "../ground/ground.ts";
import { readRecentError } from "../overview/monitored.ts";
import { CONDITIONS, isFollowedOn } from "./conditions.ts";
import { type Reading, takeReadings } from "./readings.ts";
import { subjectOf } from "./subject.ts";

const GROUPS_AT_ONCE = 500;

/** One rule's view of one group. Without evidence, all is well. */
export interface Judgement {
  rule: RuleRow;
  topic: string;
  group: string;
  evidence: Evidence | undefined;
}

export interface Judgements {
  /** By subject: those with evidence, and those with an open incident. */
  watched: Map<string, Judgement>;
  /** By subject, why an open incident is no longer watched. One that is in neither map has lost its group. */
  unwatched: Map<string, ClosingCause>;
}

/** Why a release's incident ends although its trouble may go on. A later release gets one of its own at the next check. */
function closingOf({ release, reason }: Evidence, found: Evidence | undefined): ClosingCause | undefined {
  if (!release) return undefined;
  if (found) return found.release?.id === release.id ? undefined : "later_release";
  return reason?.until === null && !isFollowedOn(reason) ? "watch_ended" : undefined;
}

/** `known` is the evidence of the incident that is firing, if one is. */
function applyRule(
  { kind, threshold }: RuleRow,
  reading: Reading,
  known: Evidence | undefined,
): { found: Evidence | undefined; closing?: ClosingCause } {
  const holds = CONDITIONS[kind];
  if (known?.threshold == null || (threshold ?? 0) <= known.threshold) {
    const found = holds(reading, threshold ?? 0, known);
    return { found, closing: known && closingOf(known, found) };
  }
  // A raised threshold must be met anew. Otherwise a trickle would keep the incident open, and hide the next.
  const found = holds(reading, threshold ?? 0);
  return { found, closing: !found && holds(reading, known.threshold, known) ? "rule_changed" : undefined };
}

function causeOf(ground: Ground, kind: RuleKind, { group, failureRate }: Reading): Promise<string | null> | null {
  if (kind === "dead_letters") return readRecentError(ground, group.id, "deaths");
  const mayExplain = kind !== "no_consumer" && kind !== "release_regressed" && failureRate > 0;
  return mayExplain ? readRecentError(ground, group.id, "failures") : null;
}

export async function judgeGroups(ground: Ground, rules: RuleRow[], open: IncidentRow[]): Promise<Judgements> {
  const judgements: Judgements = { watched: new Map(), unwatched: new Map() };
  if (open.length === 0 && !rules.some(({ enabled }) => enabled)) return judgements;
  const ruleOn = new Map(rules.map((rule) => [subjectOf(rule), rule]));
  const incidents = new Map(open.map((row) => [subjectOf(row), row]));
  for (const [index, reading] of (await takeReadings(ground)).entries()) {
    if (index % GROUPS_AT_ONCE === 0) await letOthersRun();
    const { topicName: topic, name: group, paused } = reading.group;
    for (const kind of RULE_KINDS) {
      const subject = subjectOf({ kind, topic, group });
      const rule = ruleOn.get(subject) ?? ruleOn.get(subjectOf({ kind, topic })) ?? ruleOn.get(subjectOf({ kind }));
      const incident = incidents.get(subject);
      if (!rule?.enabled || (paused && (kind === "oldest_wait" || kind === "no_consumer"))) {
        if (incident) judgements.unwatched.set(subject, rule?.enabled ? "group_paused" : "rule_off");
        continue;
      }
      const known = incident?.state === "firing" ? incident.evidence : undefined;
      // It was about an earlier group of this name.
      if (incident && incident.since < reading.group.createdAt) continue;
      const { found, closing } = applyRule(rule, reading, known);
      if (closing) {
        judgements.unwatched.set(subject, closing);
        continue;
      }
      const isPeak = found && found.value > (known?.value ?? Number.NEGATIVE_INFINITY);
      const cause = found?.cause ?? (isPeak ? await causeOf(ground, kind, reading) : null) ?? known?.cause ?? null;
      if (found || incident)
        judgements.watched.set(subject, { rule, topic, group, evidence: found && { ...found, cause } });
    }
  }
  return judgements;
}
