import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { ErrorGroup } from "@/contract/look/errors.ts";
import { useChanges } from "../data/use-changes.ts";
import { useWrite } from "../data/use-write.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/error-text.tsx";
import { Field, Select, Textarea } from "../ui/field.tsx";
import type { Tone } from "../ui/tone.ts";

type Status = ErrorGroup["status"];

export const STATUS_TONES: Record<Status, Tone> = {
  open: "warn",
  investigating: "accent",
  fixed: "good",
  ignored: "neutral",
};

export function NoteDialog({ cause, onClose }: { cause: ErrorGroup; onClose(): void }): ReactNode {
  const t = useTranslations();
  const put = useWrite("putErrorNote", { inlineError: true, onSuccess: onClose });
  // As the text area gives it back, so that a note that was left alone does not count as changed.
  const shown = cause.note?.replace(/\r\n?/g, "\n") ?? "";
  const changesIn = useChanges(cause, put.error);
  const save = (form: FormData): void => {
    const typed = String(form.get("note"));
    const body = changesIn({
      status: form.get("status") as Status,
      note: typed === shown ? cause.note : typed.trim() || null,
    });
    if (Object.keys(body.expected).length === 0) onClose();
    else put.mutate({ params: { topic: cause.topic, fingerprint: cause.fingerprint }, body });
  };
  return (
    <Dialog
      wide
      title={t("deadLetters.editNote")}
      error={put.error}
      onClose={onClose}
      submit={{ label: t("common.save"), run: save, busy: put.isPending }}
    >
      {cause.sample && <ErrorText text={cause.sample} />}
      <Field label={t("deadLetters.status")}>
        <Select name="status" defaultValue={cause.status} className="w-44">
          {(Object.keys(STATUS_TONES) as Status[]).map((status) => (
            <option key={status} value={status}>
              {t(`deadLetters.statuses.${status}`)}
            </option>
          ))}
        </Select>
      </Field>
      <Field label={t("deadLetters.note")} hint={t("deadLetters.noteHint")}>
        <Textarea name="note" defaultValue={shown} />
      </Field>
    </Dialog>
  );
}
