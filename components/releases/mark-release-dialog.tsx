import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field, Input } from "../ui/field.tsx";
import { fromLocalInput } from "../ui/local-time.ts";

export function MarkReleaseDialog({ onClose }: { onClose(): void }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const [everywhere, setEverywhere] = useState(true);
  const topics = useRead("getOverview", { query: {} }, { enabled: !everywhere, refreshMs: false }).data?.topics ?? [];
  const [chosen, setChosen] = useState<string[]>([]);
  const mark = useWrite("markRelease", { inlineError: true, onSuccess: ({ id }) => router.push(links.release(id)) });
  const run = (form: FormData): void =>
    mark.mutate({
      body: {
        name: String(form.get("name")).trim(),
        at: fromLocalInput(String(form.get("at"))),
        topics: everywhere ? null : chosen,
      },
    });
  const submit = {
    label: t("releases.mark"),
    run,
    busy: mark.isPending || mark.isSuccess,
    disabled: !everywhere && chosen.length === 0,
  };
  return (
    <Dialog title={t("releases.mark")} error={mark.error} onClose={onClose} submit={submit}>
      <Field label={t("common.name")}>
        <Input name="name" required placeholder="1.8.0" />
      </Field>
      <Field label={t("releases.at")} hint={t("releases.atHint")}>
        <Input name="at" type="datetime-local" step={1} max="9999-12-30T00:00" />
      </Field>
      <Checkbox
        label={t("common.allTopics")}
        checked={everywhere}
        onChange={({ target }) => setEverywhere(target.checked)}
      />
      {!everywhere && (
        <fieldset
          aria-label={t("releases.topics")}
          className="wrap-anywhere flex max-h-48 min-w-0 flex-col gap-2 overflow-y-auto rounded-md border p-3"
        >
          {topics.map(({ name }) => (
            <Checkbox
              key={name}
              label={name}
              checked={chosen.includes(name)}
              onChange={({ target }) =>
                setChosen(target.checked ? [...chosen, name] : chosen.filter((other) => other !== name))
              }
            />
          ))}
        </fieldset>
      )}
    </Dialog>
  );
}
