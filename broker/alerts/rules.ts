import { RULE_DEFAULTS, RULE_KINDS, type RuleKind } from "../../contract/alert-kinds.ts";
import { ALERT_LIMITS, type NewRule, type Rule, type RuleChange } from "../../contract/alerts.ts";
import { checkExistence, checkUnchanged } from "../../contract/expected-rules.ts";
import { Problem } from "../../contract/problem.ts";
import { readChannels } from "../../db/alerts/channels.ts";
import { deleteRuleRow, insertRule, type RuleRow, readRules, updateRule } from "../../db/alerts/rules.ts";
import { markDefaultsMade } from "../../db/alerts/state.ts";
import type { Transaction } from "../../db/session.ts";
import { type Actor, authorizeEverywhere } from "../access/actor.ts";
import { audit } from "../access/audit.ts";
import { type IdPage, pageOfAll } from "../access/page.ts";
import type { Ground } from "../ground/ground.ts";
import { changeAlerts } from "./change.ts";
import { subjectOf } from "./subject.ts";

type RuleSettings = Pick<RuleRow, "threshold" | "forMs" | "channels" | "enabled">;

function present(row: RuleRow): Rule {
  return { ...row, id: String(row.id) };
}

function withDefaults(kind: RuleKind, given: RuleChange): RuleSettings {
  return {
    threshold: given.threshold ?? RULE_DEFAULTS[kind].threshold,
    forMs: given.forMs ?? RULE_DEFAULTS[kind].forMs,
    channels: given.channels ?? null,
    enabled: given.enabled ?? true,
  };
}

async function checkedSettings(tx: Transaction, kind: RuleKind, given: RuleChange): Promise<RuleSettings> {
  const settings = withDefaults(kind, given);
  if (kind === "failure_rate" && (settings.threshold ?? 0) > 1) {
    throw new Problem("invalid_request", '"threshold" is a share from 0 to 1, so 5% is 0.05.');
  }
  if (kind === "release_regressed" && settings.threshold !== null) {
    throw new Problem(
      "invalid_request",
      '"threshold" does not apply, as the release\'s verdict decides. Leave it out.',
    );
  }
  const known = (await readChannels(tx)).map(({ name }) => name);
  const unknown = settings.channels?.find((name) => !known.includes(name));
  if (unknown)
    throw new Problem("invalid_request", `"channels" names "${unknown}", which is no channel.`, {
      field: "channels",
      rule: "exists",
      value: unknown,
    });
  return settings;
}

async function requireRule(tx: Transaction, id: string): Promise<RuleRow> {
  const rule = (await readRules(tx)).find((row) => row.id === Number(id));
  if (!rule) throw new Problem("not_found", `There is no alert rule with the id ${id}.`);
  return rule;
}

function auditRule(ground: Ground, tx: Transaction, actor: Actor, verb: string, { id: _, ...rule }: RuleRow): void {
  audit(ground, tx, actor, {
    action: `alert-rule.${verb}`,
    topic: rule.topic ?? undefined,
    target: rule.kind,
    detail: rule,
  });
}

/** Once only, so that a default rule that was deleted stays so. */
export async function addDefaultRules(tx: Transaction): Promise<void> {
  const taken = (await readRules(tx)).map(subjectOf);
  for (const kind of RULE_KINDS) {
    if (taken.includes(subjectOf({ kind }))) continue;
    await insertRule(tx, { kind, topic: null, group: null, ...withDefaults(kind, {}) });
  }
  await markDefaultsMade(tx);
}

export async function listRules(
  ground: Ground,
  actor: Actor,
  page: IdPage,
): Promise<{ rules: Rule[]; nextCursor: string | null }> {
  authorizeEverywhere(actor, "admin");
  const { rows, nextCursor } = pageOfAll(await readRules(ground.db), page);
  return { rules: rows.map(present), nextCursor };
}

export function createRule(ground: Ground, actor: Actor, input: NewRule): Promise<Rule> {
  return changeAlerts(ground, actor, async (tx) => {
    const all = await readRules(tx);
    const twin = all.find((rule) => subjectOf(rule) === subjectOf(input));
    if (twin)
      throw new Problem("conflict", `Rule ${twin.id} has the same kind, topic and group. Change that one.`, {
        reason: "rule_exists",
      });
    if (all.length >= ALERT_LIMITS.rules) {
      throw new Problem("limit_exceeded", `The limit of ${ALERT_LIMITS.rules} rules is reached. Delete one first.`, {
        reason: "too_many",
        max: ALERT_LIMITS.rules,
      });
    }
    const { kind, topic = null, group = null } = input;
    const rule = await insertRule(tx, { kind, topic, group, ...(await checkedSettings(tx, kind, input)) });
    auditRule(ground, tx, actor, "create", rule);
    return present(rule);
  });
}

export function putRule(ground: Ground, actor: Actor, id: string, change: RuleChange): Promise<Rule> {
  return changeAlerts(ground, actor, async (tx) => {
    const rule = await requireRule(tx, id);
    checkExistence(change.expected, id, true);
    checkUnchanged(present(rule), change);
    const { threshold = rule.threshold, forMs = rule.forMs, channels = rule.channels, enabled = rule.enabled } = change;
    const settings = await checkedSettings(tx, rule.kind, { threshold, forMs, channels, enabled });
    await updateRule(tx, rule.id, settings);
    auditRule(ground, tx, actor, "update", { ...rule, ...settings });
    return present({ ...rule, ...settings });
  });
}

export function deleteRule(ground: Ground, actor: Actor, id: string): Promise<{ deleted: true }> {
  return changeAlerts(ground, actor, async (tx) => {
    const rule = await requireRule(tx, id);
    await deleteRuleRow(tx, rule.id);
    auditRule(ground, tx, actor, "delete", rule);
    return { deleted: true };
  });
}
