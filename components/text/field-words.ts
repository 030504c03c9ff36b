import { useTranslations } from "use-intl";
import { type Format, useFormat } from "./format.ts";
import { LOCALES } from "./locales.ts";

export type Translator = ReturnType<typeof useTranslations<never>>;

/** Puts the API's fields and their values into the viewer's language. A path is such as `deadLetter.topic`. */
export interface FieldWords {
  label(path: string): string | undefined;
  /** `owner` is the object that holds it. */
  value(path: string, value: unknown, owner?: object): string;
  /** "Label: value" for each of the fields, or for all. */
  lines(values: object, fields?: readonly string[]): string[];
}

/** The labels of fields that the forms call something else, by the last two steps of their path or the last one. */
const LABELS: Record<string, string> = {
  "filter.headers": "configure.fields.filterHeaders.label",
  "filter.from": "messages.filters.from",
  "filter.to": "messages.filters.to",
  "target.from": "admin.channels.from",
  "target.to": "admin.channels.to",
  "mail.from": "admin.channels.from",
  "mail.to": "admin.channels.to",
  data: "configure.fields.body.label",
  dataBase64: "configure.fields.body.label",
  deliverAt: "configure.fields.time.label",
  ...Object.fromEntries(
    ["url", "secret", "host", "port", "security", "user", "password"].map((name) => [name, `admin.channels.${name}`]),
  ),
};

/** Where the catalogue words the values of a field that has fixed choices. */
const CHOICES: Record<string, string[]> = {
  action: ["operations.names"],
  deadReason: ["common.deadReasons"],
  kind: ["admin.kinds", "admin.channels.kinds"],
  outcome: ["messages.outcomes"],
  role: ["admin.users.roles"],
  state: ["common.states"],
  status: ["deadLetters.statuses"],
  ...Object.fromEntries(
    ["backoff", "from", "match", "onOrderedDead", "overflow"].map((name) => [name, ["configure.choices"]]),
  ),
};

const TIME_FIELD = /(?:^(?:at|from|to)|At|From|To|Until)$/;
const ALL_IF_NULL = ["topics", "groups", "channels", "topic", "group"];
/** Their keys are the user's own. */
const FREE_FORM = ["values", "arguments", "definition"];

export function stepsOf(path: string): string[] {
  return path.replace(/\[\d+\]/g, "").split(".");
}

/** The first of these keys that the catalogue has. */
export function firstText(t: Translator, keys: (string | undefined)[]): string | undefined {
  const key = keys.find((candidate) => candidate && t.has(candidate as "common.all"));
  return key && t(key as "common.all");
}

export function createFieldWords(t: Translator, format: Format): FieldWords {
  function label(path: string): string | undefined {
    const steps = stepsOf(path);
    const name = steps.at(-1) ?? "";
    const known = [LABELS[steps.slice(-2).join(".")], LABELS[name]];
    return firstText(t, [...known, `fields.${name}`, `configure.fields.${name}.label`, `messages.filters.${name}`]);
  }

  function number(name: string, given: number, { kind }: { kind?: unknown }): string {
    if (name.endsWith("Ms") || (name === "threshold" && kind === "oldest_wait")) return format.duration(given);
    if (name === "threshold" && kind === "failure_rate") return format.exactPercent(given);
    return Number.isInteger(given) ? format.count(given) : String(given);
  }

  function value(path: string, given: unknown, owner: object = {}): string {
    const name = stepsOf(path).at(-1) ?? "";
    if (given == null) return t(ALL_IF_NULL.includes(name) ? "common.all" : "common.none");
    if (given === "") return t("common.none");
    if (typeof given === "boolean") return t(given ? "common.yes" : "common.no");
    if (Array.isArray(given)) return given.map((item) => value(path, item)).join(", ") || t("common.none");
    if (typeof given === "object") {
      const inner = FREE_FORM.includes(name)
        ? Object.entries(given).map(
            ([key, item]) => `${key} = ${typeof item === "string" ? item : JSON.stringify(item)}`,
          )
        : lines(given, undefined, `${path}.`);
      return inner.length > 0
        ? `(${inner.join("; ")})`
        : t(name === "breaker" ? "configure.choices.on" : "common.none");
    }
    const isTime = typeof given === "number" || /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(String(given));
    if (TIME_FIELD.test(name) && isTime) return format.time(given as string | number);
    if (typeof given === "number") return number(name, given, owner);
    if (name === "language") return given === "zh" ? LOCALES["zh-CN"] : LOCALES.en;
    const choices = /^[\w-]+$/.test(String(given)) ? CHOICES[name] : undefined;
    return firstText(t, choices?.map((branch) => `${branch}.${given}`) ?? []) ?? String(given);
  }

  function lines(values: object, fields: readonly string[] | undefined, above = ""): string[] {
    return Object.entries(values)
      .filter(([name, given]) => (fields ? fields.includes(name) : !above || given != null))
      .map(([name, given]) =>
        t("common.labelled", { label: label(above + name) ?? name, value: value(above + name, given, values) }),
      );
  }

  return { label, value, lines };
}

export function useFieldWords(): FieldWords {
  return createFieldWords(useTranslations(), useFormat());
}
