import { type ReactNode, useEffect, useState } from "react";
import { useTranslations } from "use-intl";
import type { ErasurePreview, SubjectInput } from "@/contract/erasure.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { useFormat } from "../../text/format.ts";
import { Button } from "../../ui/button.tsx";
import { FailureNotice } from "../../ui/failure.tsx";
import { Field, Input, Select } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { Panel } from "../../ui/panel.tsx";
import { textOf } from "../form-values.ts";
import { ErasureList } from "./erasure-list.tsx";
import { Preview } from "./preview.tsx";

/** Nothing of the form goes in the URL, where the browser's history would keep the value. */
function subjectOf(form: FormData): SubjectInput {
  const [topic, value] = [textOf(form, "topic"), textOf(form, "value")];
  const scope = topic ? { topic } : { allTopics: true };
  return form.has("field")
    ? { field: textOf(form, "field").trim(), equals: value, ...scope }
    : { key: value, ...scope };
}

function ErasureForm({ onStarted }: { onStarted(): void }): ReactNode {
  const t = useTranslations("erasure");
  const common = useTranslations("common");
  const format = useFormat();
  const topics = useRead("listNames", {}, { refreshMs: false }).data?.topics ?? [];
  const [byField, setByField] = useState(false);
  const [subject, setSubject] = useState<SubjectInput | null>(null);
  const [soFar, setSoFar] = useState<ErasurePreview | null>(null);
  const preview = useWrite("previewErasure", { inlineError: true });
  // `reset` and a newer `mutate` both drop `data`, so an answer for an earlier value is never shown.
  const { data: found, mutate } = preview;
  // A hidden tab runs no effect, so the search waits there, and goes on when the tab is shown again.
  useEffect(() => {
    if (!subject || !found?.nextCursor) return;
    setSoFar(found);
    mutate({ body: { ...subject, cursor: found.nextCursor } });
  }, [subject, found, mutate]);
  const forget = (): void => {
    preview.reset();
    setSubject(null);
    setSoFar(null);
  };
  return (
    <Panel title={t("title")} description={t("description")} padded>
      <form
        className="grid grid-cols-2 items-end gap-3 lg:flex"
        onChange={forget}
        onSubmit={(event) => {
          event.preventDefault();
          forget();
          const body = subjectOf(new FormData(event.currentTarget));
          setSubject(body);
          mutate({ body });
        }}
      >
        <Field label={common("topic")} className="lg:w-48">
          <Select name="topic">
            <option value="">{common("allTopics")}</option>
            {topics.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <Field label={t("by")} className="lg:w-28">
          <Select onChange={({ target }) => setByField(target.value === "field")}>
            <option value="key">{t("byKey")}</option>
            <option value="field">{t("byField")}</option>
          </Select>
        </Field>
        {byField && (
          <Field label={t("field")} className="col-span-2 lg:w-56">
            <Input name="field" required placeholder="data.customer.id" />
          </Field>
        )}
        <Field label={t(byField ? "equals" : "key")} className="col-span-2 lg:w-72">
          <Input name="value" required />
        </Field>
        <Button type="submit" busy={preview.isPending}>
          {t("preview")}
        </Button>
      </form>
      <FailureNotice error={preview.error} />
      {preview.isPending && soFar?.searchedBackTo && (
        <Notice>{t("searching", { count: soFar.messages, time: format.time(soFar.searchedBackTo) })}</Notice>
      )}
      {subject && found?.nextCursor === null && <Preview subject={subject} found={found} onStarted={onStarted} />}
    </Panel>
  );
}

export function ErasureTab(): ReactNode {
  const [started, setStarted] = useState(0);
  return (
    <>
      <ErasureForm key={started} onStarted={() => setStarted(started + 1)} />
      <ErasureList />
    </>
  );
}
