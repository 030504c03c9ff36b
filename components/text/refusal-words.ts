import type { ProblemCode, ProblemDocument } from "@/contract/problem.ts";
import type { State } from "@/contract/states.ts";
import type { refusals } from "./areas/refusals.ts";
import { createFieldWords, firstText, stepsOf, type Translator } from "./field-words.ts";
import type { Format } from "./format.ts";

type Texts = (typeof refusals)["en"];

export interface RefusalWords {
  title: string;
  hint?: string;
  /** What someone else has changed. */
  lines?: string[];
}

const HINTS: Partial<Record<ProblemCode, keyof Texts["hints"]>> = {
  not_found: "gone",
  topic_not_found: "gone",
  group_not_found: "gone",
  message_not_found: "gone",
  forbidden: "forbidden",
  conflict: "stale",
  not_applicable: "stale",
  limit_exceeded: "smaller",
  too_large: "smaller",
  request_timeout: "later",
  rate_limited: "later",
  overloaded: "later",
  database_unavailable: "later",
  shutting_down: "later",
  internal: "internal",
};

/** The fields whose format has another name than they have, by their path or its last step. */
const FORMATS: Record<string, keyof Texts["formats"]> = {
  "target.from": "mailAddress",
  "target.to": "mailAddress",
  "target.user": "target",
  "target.password": "target",
  values: "headers",
  operation: "id",
  ...Object.fromEntries(["from", "to", "at", "lastAttemptFrom", "lastAttemptTo"].map((name) => [name, "time"])),
};

function aboutField(t: Translator, format: Format, problem: ProblemDocument, field: string): RefusalWords {
  const words = createFieldWords(t, format);
  const label = words.label(field);
  const steps = stepsOf(field);
  const name = steps.at(-1) ?? "";
  const limit = (bound: unknown): string => words.value(name.endsWith("Ms") ? name : "count", bound);
  const values = { min: limit(problem.min), max: limit(problem.max), value: String(problem.value) };
  const rule = `refusals.rules.${problem.rule ?? "required"}` as const;
  const formatOf = firstText(t, [`refusals.formats.${FORMATS[steps.join(".")] ?? FORMATS[name] ?? name}`]);
  return {
    title: label ? t("refusals.check", { field: label }) : t("problems.invalid_request"),
    hint: problem.rule && t.has(rule) ? t(rule, values) : (formatOf ?? t("refusals.notAccepted")),
  };
}

function aboutReason(t: Translator, format: Format, problem: ProblemDocument): RefusalWords {
  const { reason, kind, state, retryAfterSeconds, current, fields } = problem;
  const values = {
    ...problem,
    kind: firstText(t, [`admin.kinds.${kind}`]),
    state: firstText(t, [`operations.states.${state}`]),
    wait: format.duration(Math.ceil(Number(retryAfterSeconds ?? 0) / 60) * 60_000),
  };
  const text = (part: string): string => t(`refusals.reasons.${reason}.${part}` as "common.all", values as never);
  const changes = reason === "changed_meanwhile" && (current as object);
  return {
    title: text("title"),
    hint: text("hint"),
    lines: changes ? createFieldWords(t, format).lines(changes, fields as string[]) : undefined,
  };
}

function hintOf(t: Translator, format: Format, problem: ProblemDocument): string | undefined {
  const { code, group, firstOffset } = problem;
  const deliveries = (problem.deliveries ?? []) as { group: string; state: State; archived: boolean }[];
  if (deliveries.length > 0) {
    const states = deliveries.slice(0, 10).map(({ group, state, archived }) => {
      const words = t(archived ? "common.archived" : `common.states.${state}`);
      return t("refusals.stateIn", { group, state: words });
    });
    return t("refusals.nowStates", { states: format.list(states) });
  }
  if (code === "group_full") return t("refusals.groupFull", { group: String(group) });
  if (code === "offset_removed") return t("refusals.firstOffset", { firstOffset: String(firstOffset) });
  const hint = HINTS[code as ProblemCode];
  return hint && t(`refusals.hints.${hint}`);
}

/** The problem's own `detail` is never shown: it is in English, and tells a program what to send. */
export function wordRefusal(t: Translator, format: Format, problem: ProblemDocument): RefusalWords {
  // Behind a load balancer, a newer node may answer with a reason or a code that this page does not know.
  if (problem.reason && t.has(`refusals.reasons.${problem.reason}.title`)) return aboutReason(t, format, problem);
  if (problem.field) return aboutField(t, format, problem, problem.field);
  return { title: firstText(t, [`problems.${problem.code}`]) ?? problem.title, hint: hintOf(t, format, problem) };
}
