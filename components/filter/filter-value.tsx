import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { useCauseTitle } from "../text/cause-title.ts";
import { Fact } from "../ui/facts.tsx";
import { Link } from "../ui/link.tsx";
import { Time } from "../ui/time.tsx";
import { FILTER_NAMES, type FilterName } from "./use-filter.ts";

type Values = Partial<Record<FilterName, string | number | boolean>>;

export const TIME_FILTERS = ["from", "to", "lastAttemptFrom", "lastAttemptTo"] as const;

/** Epoch milliseconds, or NaN. */
export const timeOf = (value: unknown): number =>
  new Date(/^\d+$/.test(String(value)) ? Number(value) : String(value)).getTime();

/** The catalogue's branch for each filter that has fixed choices. */
const CHOICES: Partial<Record<FilterName, string>> = {
  state: "common.states",
  deadReason: "common.deadReasons",
  outcome: "messages.outcomes",
  archived: "messages.archivedChoices",
};

function ErrorTitle({ fingerprint, topic }: { fingerprint: string; topic?: string }): ReactNode {
  const titleOf = useCauseTitle();
  const { data } = useRead("listErrors", { query: { topic, fingerprint, limit: 1 } }, { refreshMs: false });
  return <span className="font-mono text-xs">{titleOf(data?.errors[0]?.title || fingerprint)}</span>;
}

function ExactText({ digest, ...params }: { topic: string; fingerprint: string; digest: string }): ReactNode {
  const { data } = useRead("listErrorTexts", { params }, { refreshMs: false });
  return (
    <span className="font-mono text-xs">{data?.texts.find((text) => text.digest === digest)?.title || digest}</span>
  );
}

/** One field of a filter, in words. */
export function FilterValue({ name, filter }: { name: FilterName; filter: Values }): ReactNode {
  const t = useTranslations();
  const value = String(filter[name]);
  const choice = `${CHOICES[name]}.${value}` as "common.all";
  if (CHOICES[name] && t.has(choice)) return t(choice);
  if (TIME_FILTERS.some((time) => time === name) && !Number.isNaN(timeOf(value))) return <Time at={timeOf(value)} />;
  if (name === "error") return <ErrorTitle fingerprint={value} topic={filter.topic?.toString()} />;
  if (name === "errorDigest" && filter.topic && filter.error)
    return <ExactText topic={String(filter.topic)} fingerprint={String(filter.error)} digest={value} />;
  if (name === "operation")
    return (
      <Link href={links.operation(value)} className="link">
        #{value}
      </Link>
    );
  if (name === "field")
    return (
      <span className="whitespace-pre-wrap font-mono text-xs">
        {value} = {filter.equals}
      </span>
    );
  if (name === "only" || name === "except") return t("messages.deliveryCount", { count: value.split(",").length });
  if (name === "unrouted" || name === "ignored") return t(value === "true" ? "common.yes" : "common.no");
  return value;
}

/** The fields that are given. `equals` is shown with its `field`. */
export function shownNames(filter: Values): FilterName[] {
  return FILTER_NAMES.filter((name) => filter[name] != null && (name !== "equals" || filter.field == null));
}

/** The filter of an operation, whose state is the one that its deliveries had before it. */
export function FilterFacts({ filter }: { filter: Values }): ReactNode {
  const t = useTranslations();
  return shownNames(filter).map((name) => (
    <Fact key={name} label={t(name === "state" ? "operations.stateBefore" : `messages.filters.${name}`)}>
      <FilterValue name={name} filter={filter} />
    </Fact>
  ));
}
