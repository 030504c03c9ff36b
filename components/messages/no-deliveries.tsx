import { Inbox, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useFilter } from "../filter/use-filter.ts";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";

/** `onContinue` is given when a search ran out of time before it found anything. */
export function NoDeliveries({ onContinue }: { onContinue?: () => void }): ReactNode {
  const t = useTranslations("messages");
  const group = useTranslations("group");
  const [filter, change] = useFilter();
  if (onContinue) {
    return (
      <EmptyState icon={SearchX} title={t("notYet")} hint={t("notYetHint")}>
        <Button onClick={onContinue}>{t("keepSearching")}</Button>
      </EmptyState>
    );
  }
  // The list is of deliveries, and a message published before the first group has none.
  const unrouted = Object.keys(filter).every((name) => name === "topic") && (
    <Button onClick={() => change({ unrouted: "true" })}>{group("unrouted")}</Button>
  );
  if (Object.keys(filter).length === 0)
    return (
      <EmptyState icon={Inbox} title={t("empty")} hint={t("undelivered")}>
        {unrouted}
      </EmptyState>
    );
  if (filter.archived || filter.operation || filter.unrouted) return <EmptyState icon={SearchX} title={t("noMatch")} />;
  return (
    <EmptyState icon={SearchX} title={t("noMatch")} hint={t("noMatchHint")}>
      <Button onClick={() => change({ archived: "any" })}>{t("includeArchived")}</Button>
      {unrouted}
    </EmptyState>
  );
}
