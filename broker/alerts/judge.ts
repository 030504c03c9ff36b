import { setImmediate as letOthersRun } from "node:timers/promises";
import { RULE_KINDS } from "../../contract/alert-kinds.ts";
import type { ClosingCause, Evidence } from "../../contract/alerts.ts";
import type { IncidentRow } from "../../db/alerts/incidents.ts";
import type { RuleRow } from "../../db/alerts/rules.ts";
import type { Ground } from "../ground/ground.ts";
import { readRecentError } from "../overview/monitored.ts";
import { CONDITIONS } from "./conditions.ts";
import { takeReadings } from "./readings.ts";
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

export async function judgeGroups(ground: Ground, rules: RuleRow[], open: IncidentRow[]): Promise<Judgements> {
  const judgements: Judgements = { watched: new Map(), unwatched: new Map() };
  if (open.length === 0 && !rules.some(({ enabled }) => enabled)) return judgements;
  const ruleOn = new Map(rules.map((rule) => [subjectOf(rule), rule]));
  const incidents = new Map(open.map((row) => [subjectOf(row), row]));
  for (const [index, reading] of (await takeReadings(ground)).entries()) {
    if (index % GROUPS_AT_ONCE === 0) await letOthersRun();
    const { topicName: topic, name: group, id, paused } = reading.group;
    for (const kind of RULE_KINDS) {
      const subject = subjectOf({ kind, topic, group });
      const rule = ruleOn.get(subject) ?? ruleOn.get(subjectOf({ kind, topic })) ?? ruleOn.get(subjectOf({ kind }));
      const incident = incidents.get(subject);
      if (!rule?.enabled || (paused && (kind === "oldest_wait" || kind === "no_consumer"))) {
        if (incident) judgements.unwatched.set(subject, rule?.enabled ? "group_paused" : "rule_off");
        continue;
      }
      const known = incident?.state === "firing" ? incident.evidence : undefined;
      const found = CONDITIONS[kind](reading, rule.threshold ?? 0, known);
      const explain = found && !known && !found.release && kind !== "no_consumer" && reading.failureRate > 0;
      const cause = found?.cause ?? known?.cause ?? (explain ? await readRecentError(ground, id) : null);
      if (found || incident)
        judgements.watched.set(subject, { rule, topic, group, evidence: found && { ...found, cause } });
    }
  }
  return judgements;
}
