import type { RuleKind } from "../../contract/alert-kinds.ts";

/** What a rule or an incident is about. Only the group's name, which comes last, may hold a space. */
export function subjectOf(about: { kind: RuleKind; topic?: string | null; group?: string | null }): string {
  return `${about.kind} ${about.topic ?? ""} ${about.group ?? ""}`;
}
