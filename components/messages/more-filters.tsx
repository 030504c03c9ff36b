import { type ReactNode, useId, useState } from "react";
import { useTranslations } from "use-intl";
import { DEAD_REASONS } from "@/contract/states.ts";
import { useRead } from "../data/use-read.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { TIME_FILTERS, timeOf } from "../filter/filter-value.tsx";
import { type FilterName, useFilter } from "../filter/use-filter.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field, Input, Select } from "../ui/field.tsx";
import { fromLocalInput, toLocalInput } from "../ui/local-time.ts";

const PLAIN = ["field", "deadReason", "version", "error", "operation", "outcome", "unrouted"] as const;

export function MoreFilters({ onClose }: { onClose(): void }): ReactNode {
  const t = useTranslations();
  const [filter, change] = useFilter();
  const seesBodies = useSeesBodies();
  const listId = useId();
  const topic = useRead(
    "getTopic",
    { params: { topic: filter.topic ?? "" } },
    { enabled: !!filter.topic, refreshMs: false },
  ).data;
  const [operation, setOperation] = useState(String(filter.operation ?? ""));
  const [archived, setArchived] = useState(filter.archived?.toString());
  // What the API takes when the filter does not say.
  const archivedByDefault = operation.trim() ? "any" : "false";
  // The input shows whole seconds, so a time that was not touched keeps its own text.
  const timeIn = (name: (typeof TIME_FILTERS)[number], typed: string): unknown =>
    typed && Date.parse(typed) === Date.parse(toLocalInput(timeOf(filter[name])))
      ? filter[name]
      : fromLocalInput(typed);
  const apply = (form: FormData): void => {
    change(
      Object.fromEntries([
        ...PLAIN.map((name) => [name, String(form.get(name) ?? "").trim() || null]),
        ["archived", form.get("archived") === archivedByDefault ? null : form.get("archived")],
        ["equals", form.get("field") ? String(form.get("equals")) : null],
        ...TIME_FILTERS.map((name) => [name, timeIn(name, String(form.get(name)))]),
      ]),
    );
    onClose();
  };
  const bind = (name: FilterName): { name: string; defaultValue: string } => ({
    name,
    defaultValue: String(filter[name] ?? ""),
  });
  return (
    <Dialog
      wide
      title={t("messages.moreFilters")}
      description={t("messages.zoneHint")}
      onClose={onClose}
      submit={{ label: t("messages.apply"), run: apply }}
    >
      <div className="grid gap-3 sm:grid-cols-2">
        <Field
          label={t("messages.filters.field")}
          hint={t(seesBodies ? "messages.fieldHint" : "messages.headerFieldHint")}
        >
          <Input list={listId} placeholder={seesBodies ? "data.customer.id" : "headers.tenant"} {...bind("field")} />
          <datalist id={listId}>
            {topic?.searchFields
              .filter((field) => seesBodies || !field.startsWith("data"))
              .map((field) => (
                <option key={field} value={field} />
              ))}
          </datalist>
        </Field>
        <Field label={t("messages.filters.equals")}>
          <Input {...bind("equals")} />
        </Field>
        {TIME_FILTERS.map((name) => (
          <Field key={name} label={t(`messages.filters.${name}`)}>
            <Input
              type="datetime-local"
              step={1}
              max="9999-12-30T00:00"
              name={name}
              defaultValue={toLocalInput(timeOf(filter[name]))}
            />
          </Field>
        ))}
        <Field label={t("messages.filters.archived")}>
          <Select
            name="archived"
            value={archived ?? archivedByDefault}
            onChange={({ target }) => setArchived(target.value)}
          >
            <option value="false">{t("messages.archivedChoices.false")}</option>
            <option value="any">{t("messages.archivedChoices.any")}</option>
            <option value="true">{t("messages.archivedChoices.true")}</option>
          </Select>
        </Field>
        <Field label={t("messages.filters.deadReason")}>
          <Select {...bind("deadReason")}>
            <option value="">{t("messages.any")}</option>
            {DEAD_REASONS.map((reason) => (
              <option key={reason} value={reason}>
                {t(`common.deadReasons.${reason}`)}
              </option>
            ))}
          </Select>
        </Field>
        <Field label={t("messages.filters.version")}>
          <Input {...bind("version")} />
        </Field>
        <Field label={t("messages.fingerprint")}>
          <Input {...bind("error")} />
        </Field>
        <Field label={t("messages.filters.operation")}>
          <Input
            inputMode="numeric"
            name="operation"
            value={operation}
            onChange={({ target }) => setOperation(target.value)}
          />
        </Field>
        <Field label={t("messages.filters.outcome")}>
          <Select {...bind("outcome")}>
            <option value="">{t("messages.any")}</option>
            {(["applied", "open", "succeeded", "dead", "cancelled", "skipped", "waiting"] as const).map((outcome) => (
              <option key={outcome} value={outcome}>
                {t(`messages.outcomes.${outcome}`)}
              </option>
            ))}
          </Select>
        </Field>
      </div>
      <Checkbox
        name="unrouted"
        value="true"
        defaultChecked={filter.unrouted === "true"}
        label={t("messages.filters.unrouted")}
      />
    </Dialog>
  );
}
