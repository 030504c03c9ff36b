import { useQueryClient } from "@tanstack/react-query";
import { ListFilter, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { STATES } from "@/contract/states.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { FilterValue, shownNames } from "../filter/filter-value.tsx";
import { type FilterName, NO_FILTER, useFilter } from "../filter/use-filter.ts";
import { Button } from "../ui/button.tsx";
import { Input, Select } from "../ui/field.tsx";
import { ScopeSelects } from "../ui/scope-selects.tsx";
import { MoreFilters } from "./more-filters.tsx";

const IN_BAR: FilterName[] = ["topic", "group", "state", "key"];

/** Applies on Enter or on leaving the box, since each search scans. The text is not trimmed: keys compare byte for byte. */
function TextFilter({ name }: { name: "key" | "text" }): ReactNode {
  const t = useTranslations("messages.filters");
  const [filter, change] = useFilter();
  const applied = filter[name] ?? "";
  const [typed, setTyped] = useState<string | null>(null);
  const client = useQueryClient();
  const changed = typed !== null && typed !== applied;
  const apply = (): void => {
    if (changed) change({ [name]: typed || null });
    setTyped(null);
  };
  const search = (): void => {
    if (!changed) void client.invalidateQueries({ queryKey: ["listDeliveries"] });
    apply();
  };
  return (
    <Input
      aria-label={t(name)}
      placeholder={t(name)}
      enterKeyHint="search"
      value={typed ?? applied}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={apply}
      onKeyDown={(event) => event.key === "Enter" && !event.nativeEvent.isComposing && search()}
      className="w-40 max-sm:grow"
    />
  );
}

export function FilterBar(): ReactNode {
  const t = useTranslations();
  const [filter, change] = useFilter();
  const [more, setMore] = useState(false);
  const seesBodies = useSeesBodies();
  const active = shownNames(filter);
  return (
    <div className="flex flex-wrap items-center gap-2">
      <ScopeSelects topic={filter.topic ?? null} group={filter.group ?? null} onChange={change} />
      <Select
        aria-label={t("common.state")}
        value={filter.state ?? ""}
        onChange={({ target }) => change({ state: target.value || null })}
        className="w-32 max-sm:grow"
      >
        <option value="">{t("messages.allStates")}</option>
        {STATES.map((state) => (
          <option key={state} value={state}>
            {t(`common.states.${state}`)}
          </option>
        ))}
      </Select>
      <TextFilter name="key" />
      {seesBodies && <TextFilter name="text" />}
      <Button icon={ListFilter} onClick={() => setMore(true)}>
        {t("messages.moreFilters")}
      </Button>
      {active
        .filter((name) => !IN_BAR.includes(name) && !(name === "text" && seesBodies))
        .map((name) => (
          <span key={name} className="flex h-8 max-w-full items-center gap-1.5 rounded-md bg-accent-soft pr-0.5 pl-2.5">
            <span className="shrink-0 text-muted">{t(`messages.filters.${name}`)}</span>
            <span className="max-w-96 truncate">
              <FilterValue name={name} filter={filter} />
            </span>
            <Button
              variant="ghost"
              size="sm"
              icon={X}
              aria-label={t("messages.remove", { name: t(`messages.filters.${name}`) })}
              onClick={() =>
                change({
                  [name]: null,
                  ...(name === "operation" && { outcome: null }),
                  ...(name === "field" && { equals: null }),
                })
              }
            />
          </span>
        ))}
      {active.length > 0 && (
        <Button variant="ghost" onClick={() => change(NO_FILTER)}>
          {t("messages.clear")}
        </Button>
      )}
      {more && <MoreFilters onClose={() => setMore(false)} />}
    </div>
  );
}
