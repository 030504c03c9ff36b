import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { MessagePreview } from "@/contract/look/deliveries.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { useFormat } from "../text/format.ts";

export function Preview({ message: { preview, binary, size } }: { message: MessagePreview }): ReactNode {
  const t = useTranslations("messages");
  const format = useFormat();
  if (!useSeesBodies()) return null;
  if (preview !== null) return <span className="block truncate font-mono text-muted text-xs">{preview}</span>;
  return (
    <span className="block text-muted text-xs italic">
      {binary ? t("bytes", { size: format.bytes(size) }) : t("hidden")}
    </span>
  );
}
