import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { ApiError } from "../data/api-error.ts";
import { useReadUrl } from "../data/use-read.ts";
import type { Filter } from "../filter/use-filter.ts";
import { Button } from "../ui/button.tsx";
import { Failure } from "../ui/failure.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { exceptions, type Selection, selectedFilter } from "./selection.ts";

const FILE_KEPT_MS = 60_000;

/** Saves the file only once it is whole. A plain link would leave a refusal or a broken transfer to the browser. */
async function download({ url, name }: { url: string; name: string }): Promise<void> {
  const response = await fetch(url);
  if (!response.ok) throw new ApiError(await response.json());
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_KEPT_MS);
}

/** Exports what is selected, or else all that match. */
export function ExportMenu({ filter, selection }: { filter: Filter; selection?: Selection | null }): ReactNode {
  const t = useTranslations("messages");
  const query = selection ? selectedFilter(filter, selection) : filter;
  const urls = {
    jsonl: useReadUrl("exportDeliveries", { query: { ...query, format: "jsonl" } }),
    csv: useReadUrl("exportDeliveries", { query: { ...query, format: "csv" } }),
  };
  const save = useMutation({
    mutationFn: download,
    meta: { inlineError: true },
    onError: (error) => toast.error(t("exportFailed"), { description: <Failure error={error} />, duration: 15_000 }),
  });
  const label = selection?.all
    ? t("exportAll", { count: exceptions(selection).length })
    : t(selection ? "exportSelected" : "export", { count: selection?.rows.length ?? 0 });
  return (
    <Menu
      trigger={
        <Button icon={Download} busy={save.isPending}>
          {label}
        </Button>
      }
    >
      {(["jsonl", "csv"] as const).map((format) => (
        <MenuItem key={format} onSelect={() => save.mutate({ url: urls[format], name: `messages.${format}` })}>
          {t(format)}
        </MenuItem>
      ))}
    </Menu>
  );
}
