import { X } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { Operation } from "@/contract/operations.ts";
import type { Filter } from "../filter/use-filter.ts";
import { links } from "../links.ts";
import { ACTION_ICONS } from "../operations/actions.ts";
import { OperationDialog, type Proposal } from "../operations/operation-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { proposalsForFilter, proposalsForRows } from "./proposals.ts";
import { exceptions, type Selection, selectedFilter } from "./selection.ts";

interface SelectionBarProps {
  selection: Selection;
  filter: Filter;
  onSelectAll(): void;
  onClear(): void;
}

export function SelectionBar({ selection, filter, onSelectAll, onClear }: SelectionBarProps): ReactNode {
  const t = useTranslations();
  const { rows, all } = selection;
  const router = useRouter();
  const [proposal, setProposal] = useState<Proposal | null>(null);
  const started = ({ id }: Operation): void => {
    const action = { label: t("operations.openReceipt"), onClick: () => router.push(links.operation(id)) };
    toast(t("operations.startedToast"), { action, duration: 10_000 });
    onClear();
  };
  return (
    <section
      aria-label={t("messages.selection")}
      className="sticky bottom-4 z-20 mx-auto flex max-w-full flex-wrap items-center gap-2 rounded-lg border border-line-strong bg-surface p-2 pl-3 shadow-lg"
    >
      <span className="font-medium" title={t("messages.held")}>
        {all
          ? t("messages.allSelected", { count: exceptions(selection).length })
          : t("messages.selected", { count: rows.length })}
      </span>
      {!all && filter.topic && (
        <Button variant="ghost" size="sm" onClick={onSelectAll}>
          {t("messages.selectAll")}
        </Button>
      )}
      {!filter.topic && <span className="text-muted text-xs max-xl:hidden">{t("messages.needsTopic")}</span>}
      {(all ? proposalsForFilter(selectedFilter(filter, selection), rows) : proposalsForRows(rows)).map((each) => (
        <Button key={each.action} size="sm" icon={ACTION_ICONS[each.action]} onClick={() => setProposal(each)}>
          {t(`common.verbs.${each.action}`)}
        </Button>
      ))}
      <Button variant="ghost" size="sm" icon={X} aria-label={t("messages.unselect")} onClick={onClear} />
      {proposal && <OperationDialog proposal={proposal} onClose={() => setProposal(null)} onStarted={started} />}
    </section>
  );
}
