import { ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import { useLocale, useTranslations } from "use-intl";
import type { Condition, Trait, Traits } from "@/contract/look/traits.ts";
import { code } from "../ui/code.tsx";
import { MessageLink } from "../ui/message-link.tsx";

type Bounded = Extract<Condition, { kind: "range" | "length" }>;

function useBounds(): (condition: Bounded) => string {
  const t = useTranslations("deadLetters.traits.bounds");
  const exact = new Intl.NumberFormat(useLocale(), { maximumSignificantDigits: 17 });
  return (condition) => {
    const ends = { min: exact.format(condition.min ?? 0), max: exact.format(condition.max ?? 0) };
    if (condition.min === condition.max) return ends.min;
    if (condition.min === null)
      return condition.kind === "length" && condition.max === 0 ? ends.max : t("atMost", ends);
    return t(condition.max === null ? "atLeast" : "between", ends);
  };
}

function Predicate({ trait: { field: path, condition } }: { trait: Trait }): ReactNode {
  const t = useTranslations("deadLetters.traits");
  const bounds = useBounds();
  const words = { field: path.replace(/^data\./, ""), code };
  switch (condition.kind) {
    case "type":
      if (path === "data" && condition.type === "string") return t("conditions.notJson");
      return t.rich("conditions.type", {
        ...words,
        type: t(`types.${condition.type}`),
        usual: t(`types.${condition.usualType}`),
      });
    case "value":
      if (condition.value === "") return t.rich("conditions.empty", words);
      return t.rich(`conditions.${path === "consumer" || path === "version" ? path : "value"}`, {
        ...words,
        value: condition.value,
      });
    case "range":
      return t.rich("conditions.range", { ...words, bounds: bounds(condition) });
    case "length":
      if (condition.max === 0) return t.rich("conditions.empty", words);
      return t.rich(condition.type === "array" ? "conditions.items" : "conditions.characters", {
        ...words,
        bounds: bounds(condition),
      });
    default:
      return t.rich(`conditions.${condition.kind}`, words);
  }
}

/** "All 100 lack address.zip; none of the 900 that succeeded do.", with links to some of them. */
export function TraitSentence({ trait, sample }: { trait: Trait; sample: Traits }): ReactNode {
  const t = useTranslations("deadLetters.traits");
  const failed = t(trait.failed === sample.failed ? "allFailed" : "someFailed", {
    count: trait.failed,
    of: sample.failed,
  });
  const succeeded = t(trait.succeeded === 0 ? "noneSucceeded" : "someSucceeded", {
    count: trait.succeeded,
    of: sample.succeeded,
  });
  return (
    <p className="flex gap-1.5 text-xs leading-5">
      <ScanSearch className="mt-0.75 size-3.5 shrink-0 text-accent" />
      <span className="wrap-anywhere min-w-0 whitespace-normal">
        {t.rich("sentence", { failed, succeeded, condition: () => <Predicate trait={trait} /> })}{" "}
        <span className="inline-flex flex-wrap gap-x-2 text-muted">
          {t("examples")}
          {trait.messageIds.map((id) => (
            <MessageLink key={id} id={id} />
          ))}
        </span>
      </span>
    </p>
  );
}
