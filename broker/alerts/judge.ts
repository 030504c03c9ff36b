import { RULE_KINDS } from "../../contract/alert-kinds.ts";
import type { Evidence } from "../../contract/alerts.ts";
import type { IncidentRow } from "../../db/alerts/incidents.ts";
import type { RuleRow } from "../../db/alerts/rules.ts";
import type { Ground } from "../ground/ground.ts";
import { readRecentError } from "../overview/overview.ts";
import { CONDITIONS } from "./conditions.ts";
import { takeReadings } from "./readings.ts";
import { subjectOf } from "./subject.ts";

/** One rule's view of one group. Without evidence, all is well. */
export interface Judgement {
  rule: RuleRow;
  topic: string;
  group: string;
  evidence: Evidence | undefined;
}

/** By subject, for every group and kind that a rule watches. */
export async function judgeGroups(
  ground: Ground,
  rules: RuleRow[],
  open: IncidentRow[],
): Promise<Map<string, Judgement>> {
  const judgements = new Map<string, Judgement>();
  if (!rules.some(({ enabled }) => enabled)) return judgements;
  const ruleOn = new Map(rules.map((rule) => [subjectOf(rule), rule]));
  const firing = new Map(open.filter(({ state }) => state === "firing").map((row) => [subjectOf(row), row.evidence]));
  for (const reading of await takeReadings(ground)) {
    const { topic, name: group } = reading;
    for (const kind of RULE_KINDS) {
      const subject = subjectOf({ kind, topic, group });
      const rule = ruleOn.get(subject) ?? ruleOn.get(subjectOf({ kind, topic })) ?? ruleOn.get(subjectOf({ kind }));
      if (!rule?.enabled) continue;
      const known = firing.get(subject);
      const found = CONDITIONS[kind](reading, rule.threshold ?? 0, known);
      const explain = found && !known && kind !== "no_consumer" && reading.failureRate > 0;
      const cause = found?.cause ?? known?.cause ?? (explain ? await readRecentError(ground, reading.groupId) : null);
      judgements.set(subject, { rule, topic, group, evidence: found && { ...found, cause } });
    }
  }
  return judgements;
}
