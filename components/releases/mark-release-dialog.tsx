import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { brokerNow } from "../data/broker-clock.ts";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field, Input } from "../ui/field.tsx";
import { fromLocalInput } from "../ui/local-time.ts";

const MOST_SHOWN = 100;
const FILTERED_FROM = 12;

interface NameChoiceProps {
  label: string;
  allLabel: string;
  names: string[];
  /** Null for all. */
  chosen: string[] | null;
  onChange(chosen: string[] | null): void;
}

function NameChoice({ label, allLabel, names, chosen, onChange }: NameChoiceProps): ReactNode {
  const t = useTranslations("overview");
  const [filter, setFilter] = useState("");
  const shown = names.filter((name) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <>
      <Checkbox
        label={allLabel}
        checked={chosen === null}
        onChange={({ target }) => onChange(target.checked ? null : [])}
      />
      {chosen && (
        <fieldset
          aria-label={label}
          className="wrap-anywhere flex max-h-48 min-w-0 flex-col gap-2 overflow-y-auto rounded-md border p-3"
        >
          {names.length >= FILTERED_FROM && (
            <Input
              type="search"
              aria-label={t("filter")}
              placeholder={t("filter")}
              className="shrink-0"
              value={filter}
              onChange={({ target }) => setFilter(target.value)}
              onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            />
          )}
          {shown.slice(0, MOST_SHOWN).map((name) => (
            <Checkbox
              key={name}
              label={name}
              checked={chosen.includes(name)}
              onChange={({ target }) =>
                onChange(target.checked ? [...chosen, name] : chosen.filter((other) => other !== name))
              }
            />
          ))}
          {shown.length > MOST_SHOWN && (
            <p className="text-muted text-xs">{t("shown", { shown: MOST_SHOWN, total: shown.length })}</p>
          )}
        </fieldset>
      )}
    </>
  );
}

export function MarkReleaseDialog({ onClose }: { onClose(): void }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const [topics, setTopics] = useState<string[] | null>(null);
  const [chosenGroups, setGroups] = useState<string[] | null>(null);
  const [isAhead, setAhead] = useState(false);
  const all = useRead("listNames", {}, { refreshMs: false }).data?.topics ?? [];
  const groupNames = [
    ...new Set(all.filter(({ name }) => topics?.includes(name) ?? true).flatMap(({ groups }) => groups)),
  ].sort();
  const groups = chosenGroups?.filter((name) => groupNames.includes(name)) ?? null;
  const mark = useWrite("markRelease", { inlineError: true, onSuccess: ({ id }) => router.push(links.release(id)) });
  const run = (form: FormData): void => {
    const at = fromLocalInput(String(form.get("at")));
    const ahead = at !== null && Date.parse(at) > brokerNow();
    setAhead(ahead);
    if (!ahead) mark.mutate({ body: { name: String(form.get("name")).trim(), at, topics, groups } });
  };
  const submit = {
    label: t("releases.mark"),
    run,
    busy: mark.isPending || mark.isSuccess,
    disabled: topics?.length === 0 || groups?.length === 0,
  };
  return (
    <Dialog title={t("releases.mark")} error={mark.error} onClose={onClose} submit={submit}>
      <Field label={t("common.name")}>
        <Input name="name" required placeholder="1.8.0" />
      </Field>
      <Field label={t("releases.at")} hint={t("releases.atHint")} error={isAhead && t("releases.atAhead")}>
        <Input name="at" type="datetime-local" step={1} max="9999-12-30T00:00" onChange={() => setAhead(false)} />
      </Field>
      <NameChoice
        label={t("releases.topics")}
        allLabel={t("common.allTopics")}
        names={all.map(({ name }) => name)}
        chosen={topics}
        onChange={setTopics}
      />
      {(groupNames.length > 1 || groups) && (
        <NameChoice
          label={t("group.groups")}
          allLabel={t("common.allGroups")}
          names={groupNames}
          chosen={groups}
          onChange={setGroups}
        />
      )}
    </Dialog>
  );
}
