import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { Select } from "./field.tsx";

interface Scope {
  topic: string | null;
  group: string | null;
}

/** The chosen name stays in the list even when it no longer exists, so the box never hides a filter. */
function options(names: string[], chosen: string | null): ReactNode {
  return [...new Set(chosen ? [...names, chosen] : names)].sort().map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
}

export function ScopeSelects({ topic, group, onChange }: Scope & { onChange(scope: Scope): void }): ReactNode {
  const t = useTranslations("common");
  const topics = useRead("listNames", {}, { refreshMs: false }).data?.topics ?? [];
  const groups = topics.filter(({ name }) => !topic || name === topic).flatMap((each) => each.groups);
  return (
    <>
      <Select
        aria-label={t("topic")}
        value={topic ?? ""}
        onChange={({ target }) => onChange({ topic: target.value || null, group: null })}
        className="w-40 max-sm:grow"
      >
        <option value="">{t("allTopics")}</option>
        {options(
          topics.map(({ name }) => name),
          topic,
        )}
      </Select>
      <Select
        aria-label={t("group")}
        value={group ?? ""}
        onChange={({ target }) => onChange({ topic, group: target.value || null })}
        className="w-40 max-sm:grow"
      >
        <option value="">{t("allGroups")}</option>
        {options(groups, group)}
      </Select>
    </>
  );
}
