import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/confirm-button.tsx";
import { Td } from "../ui/table.tsx";

interface RowActionsProps {
  name: string;
  onEdit?(): void;
  deletion: { title: string; description: string; run(): Promise<unknown> };
  children?: ReactNode;
}

export function RowActions({ name, onEdit, deletion, children }: RowActionsProps): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  return (
    <Td className="w-0">
      <div className="flex justify-end gap-1">
        {children}
        {onEdit && (
          <Button variant="ghost" size="sm" icon={Pencil} aria-label={t("editNamed", { name })} onClick={onEdit} />
        )}
        <ConfirmButton
          variant="ghost"
          size="sm"
          icon={Trash2}
          aria-label={t("deleteNamed", { name })}
          confirm={{ ...deletion, label: common("delete") }}
        />
      </div>
    </Td>
  );
}
