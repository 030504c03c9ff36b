import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { publishEditedCopy } from "@/components/message/publish-edited-copy.ts";
import { useRead } from "../data/use-read.ts";
import { useServerAction } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Textarea } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { isJson } from "./indent-json.ts";

/** A text area turns every line ending into \n. A body that had only \r\n gets them back. */
function withLineEndingsOf(original: string, edited: string): string {
  return original.includes("\r\n") && !/(?<!\r)\n/.test(original) ? edited.replaceAll("\n", "\r\n") : edited;
}

export function EditedCopyDialog({ id, group, onClose }: { id: string; group: string; onClose(): void }): ReactNode {
  const t = useTranslations("message");
  const router = useRouter();
  const query = useRead("getMessage", { params: { id }, query: {} }, { refreshMs: false });
  const original = query.data?.data ?? query.data?.dataBase64 ?? "";
  const [edited, setEdited] = useState<string | null>(null);
  const publish = useServerAction("publish", publishEditedCopy, {
    inlineError: true,
    onSuccess({ messages: [copy] }) {
      onClose();
      if (!copy) return;
      toast.success(t("copyPublished", { id: copy.id }));
      router.push(links.message(copy.id));
    },
  });
  const run = (): void =>
    publish.mutate({ id, group, body: edited === null ? original : withLineEndingsOf(original, edited) });
  return (
    <Dialog
      wide
      title={t("editCopy")}
      description={t("editHint", { group })}
      error={publish.error}
      onClose={onClose}
      submit={{ label: t("publishCopy"), run, busy: publish.isPending, disabled: !query.data }}
    >
      <Loaded query={query}>
        {({ binary }) => (
          <Field label={t(binary ? "bodyBase64" : "body")}>
            <Textarea
              autoFocus
              rows={14}
              value={edited ?? original}
              onChange={({ target }) => setEdited(target.value)}
              className="font-mono text-xs leading-5"
            />
          </Field>
        )}
      </Loaded>
      {edited !== null && isJson(original) && !isJson(edited) && <Notice tone="warn">{t("notJson")}</Notice>}
    </Dialog>
  );
}
