import { type ReactNode, useId, useState } from "react";
import { useTranslations } from "use-intl";
import type { Binding } from "@/contract/amqp.ts";
import { LIMITS } from "@/contract/limits.ts";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Input, Select, Textarea } from "../ui/field.tsx";
import { argumentLines, readArgumentLines } from "./argument-lines.ts";
import { matchTypeOf } from "./match-type.ts";

interface BindingDialogProps {
  topic: string;
  /** With an id it is being changed, and otherwise these are the first values of a new one. */
  binding: Partial<Binding>;
  onClose(): void;
}

export function BindingDialog({ topic, binding, onClose }: BindingDialogProps): ReactNode {
  const t = useTranslations("amqp");
  const listId = useId();
  const all = { params: { topic }, query: { limit: LIMITS.maxPage } };
  const once = { refreshMs: false, evenWhenPaused: true } as const;
  const exchanges = useRead("listExchanges", all, once).data?.exchanges.filter(({ name }) => name !== "") ?? [];
  const queues = useRead("listQueues", all, once).data?.queues ?? [];
  const { source = "", destinationType = "queue", destination = "", routingKey = "" } = binding;
  const [fields, setFields] = useState({
    source,
    destinationType,
    destination,
    routingKey,
    lines: argumentLines(binding.arguments ?? {}).join("\n"),
  });
  const bound = (
    name: keyof typeof fields,
  ): { value: string; onChange(event: { target: { value: string } }): void } => ({
    value: fields[name],
    onChange: ({ target }) => setFields({ ...fields, [name]: target.value }),
  });
  const { lines, ...ends } = fields;
  const { table, badLine } = readArgumentLines(lines);
  const chosen = exchanges.find(({ name }) => name === fields.source);
  const type = chosen && matchTypeOf(chosen);

  const put = useWrite("putBinding", { inlineError: true, onSuccess: onClose });
  const submit = {
    label: t("save"),
    busy: put.isPending,
    disabled: !fields.source || !fields.destination || badLine !== undefined,
    run: () => put.mutate({ params: { topic }, query: { replaces: binding.id }, body: { ...ends, arguments: table } }),
  };
  return (
    <Dialog
      title={t(binding.id ? "editBinding" : "addBinding")}
      description={t("bindingHint")}
      submit={submit}
      error={put.error}
      onClose={onClose}
    >
      <Field label={t("source")}>
        <Select {...bound("source")}>
          <option value="">{t("test.choose")}</option>
          {exchanges.map(({ name, type: own }) => (
            <option key={name} value={name}>{`${name} (${own})`}</option>
          ))}
        </Select>
      </Field>
      <div className="grid grid-cols-[8rem_1fr] gap-3">
        <Field label={t("destinationType")}>
          <Select {...bound("destinationType")}>
            <option value="queue">{t("queue")}</option>
            <option value="exchange">{t("exchange")}</option>
          </Select>
        </Field>
        <Field label={t("destination")}>
          <Input list={listId} {...bound("destination")} />
        </Field>
      </div>
      <datalist id={listId}>
        {(fields.destinationType === "queue" ? queues : exchanges).map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Field
        label={t("routingKey")}
        hint={type === "topic" ? t("patternHint") : (type === "fanout" || type === "headers") && t("keyIgnored")}
      >
        <Input className="font-mono" {...bound("routingKey")} />
      </Field>
      {(type === "headers" || Object.keys(binding.arguments ?? {}).length > 0 || lines) && (
        <Field
          label={t("arguments")}
          hint={`${t("linesHint")} ${t("matchHint")}`}
          error={badLine && t("badLine", { line: badLine })}
        >
          <Textarea rows={3} className="font-mono" {...bound("lines")} />
        </Field>
      )}
    </Dialog>
  );
}
