import { type ReactNode, useState } from "react";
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
  const [asked, setAsked] = useState<{ subject: SubjectInput; found?: ErasurePreview } | null>(null);
  const preview = useWrite("previewErasure", { inlineError: true });
  // `reset` and a newer `mutate` both drop this callback, so an answer for an earlier value is never shown.
  const search = (subject: SubjectInput, cursor?: string): void =>
    preview.mutate(
      { body: { ...subject, cursor } },
      {
        onSuccess(found) {
          setAsked({ subject, found });
          if (found.nextCursor !== null) search(subject, found.nextCursor);
        },
      },
    );
  const forget = (): void => {
    preview.reset();
    setAsked(null);
  };
  const found = asked?.found;
  return (
    <Panel title={t("title")} description={t("description")} padded>
      <form
        className="grid grid-cols-2 items-end gap-3 lg:flex"
        onChange={forget}
        onSubmit={(event) => {
          event.preventDefault();
          forget();
          search(subjectOf(new FormData(event.currentTarget)));
        }}
      >
        <Field label={common("topic")} className="lg:w-48">
          <Select name="topic">
            <option value="">{common("allTopics")}</option>
            {topics.map(({ name }) => (
              <option key={name}>{name}</option>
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
      {preview.isPending && found?.searchedBackTo && (
        <Notice>{t("searching", { count: found.messages, time: format.time(found.searchedBackTo) })}</Notice>
      )}
      {asked && found?.nextCursor === null && <Preview subject={asked.subject} found={found} onStarted={onStarted} />}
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
