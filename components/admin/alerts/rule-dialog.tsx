import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { RULE_DEFAULTS, RULE_KINDS, type RuleKind } from "@/contract/alert-kinds.ts";
import type { Rule } from "@/contract/alerts.ts";
import { MINUTE_MS } from "@/contract/limits.ts";
import { useChanges } from "../../data/use-changes.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Checkbox, Field, Input, Select } from "../../ui/field.tsx";
import { textOf } from "../form-values.ts";
import { WHOLE_LIST } from "../whole-list.ts";

/** What one of the form's units is in the API's. */
const UNITS: Partial<Record<RuleKind, number>> = { oldest_wait: MINUTE_MS, failure_rate: 0.01 };

/** Without the noise of binary fractions: 0.07 / 0.01 is 7. */
const tidy = (value: number): number => Number(value.toPrecision(12));

function SubjectFields({ kind, onKind }: { kind: RuleKind; onKind(kind: RuleKind): void }): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const [topic, setTopic] = useState("");
  const topics = useRead("listNames", {}, { refreshMs: false }).data?.topics ?? [];
  const options = (names: string[] = []): ReactNode =>
    names.map((name) => (
      <option key={name} value={name}>
        {name}
      </option>
    ));
  return (
    <div className="grid grid-cols-2 gap-4">
      <Field label={t("rules.kind")} className="col-span-2">
        <Select value={kind} onChange={({ target }) => onKind(target.value as RuleKind)}>
          {RULE_KINDS.map((option) => (
            <option key={option} value={option}>
              {t(`kinds.${option}`)}
            </option>
          ))}
        </Select>
      </Field>
      <Field label={common("topic")}>
        <Select name="topic" value={topic} onChange={({ target }) => setTopic(target.value)}>
          <option value="">{common("allTopics")}</option>
          {options(topics.map(({ name }) => name))}
        </Select>
      </Field>
      <Field key={topic} label={common("group")}>
        <Select name="group" disabled={!topic}>
          <option value="">{common("allGroups")}</option>
          {options(topics.find(({ name }) => name === topic)?.groups)}
        </Select>
      </Field>
    </div>
  );
}

function ChannelChoice({ chosen }: { chosen: string[] | null }): ReactNode {
  const t = useTranslations("admin");
  const [all, setAll] = useState(chosen === null);
  const [ticked, setTicked] = useState(chosen ?? []);
  const channels = useRead("listChannels", WHOLE_LIST).data?.channels ?? [];
  return (
    <fieldset className="flex flex-col gap-1.5">
      <legend className="mb-1.5 font-medium text-xs">{t("channels.title")}</legend>
      <Checkbox name="allChannels" label={t("rules.allChannels")} checked={all} onChange={() => setAll(!all)} />
      {/* These keep the saved order, and do not wait for the list of channels. */}
      {ticked.map((name) => (
        <input key={name} type="hidden" name="channels" value={name} />
      ))}
      {!all &&
        channels.map(({ name }) => (
          <Checkbox
            key={name}
            label={name}
            checked={ticked.includes(name)}
            onChange={({ target }) =>
              setTicked(target.checked ? [...ticked, name] : ticked.filter((other) => other !== name))
            }
            className="ml-5.5"
          />
        ))}
    </fieldset>
  );
}

export function RuleDialog({ rule, title, onClose }: { rule?: Rule; title: string; onClose(): void }): ReactNode {
  const t = useTranslations("admin.rules");
  const common = useTranslations("common");
  const [kind, setKind] = useState(rule?.kind ?? "backlog");
  const create = useWrite("createRule", { inlineError: true, onSuccess: onClose });
  const put = useWrite("putRule", { inlineError: true, onSuccess: onClose });
  const { error, isPending } = rule ? put : create;
  const changesIn = useChanges(rule, put.error);
  const { threshold, forMs } = rule ?? RULE_DEFAULTS[kind];
  const unit = UNITS[kind] ?? 1;
  const run = (form: FormData): void => {
    const settings = {
      threshold: form.has("threshold") ? tidy(Number(textOf(form, "threshold")) * unit) : null,
      forMs: Math.round(Number(textOf(form, "minutes")) * MINUTE_MS),
      channels: form.has("allChannels") ? null : form.getAll("channels").map(String),
      enabled: form.has("enabled"),
    };
    const subject = { kind, topic: textOf(form, "topic") || null, group: textOf(form, "group") || null };
    if (rule) put.mutate({ params: { id: rule.id }, body: changesIn(settings) });
    else create.mutate({ body: { ...subject, ...settings } });
  };
  return (
    <Dialog
      title={title}
      onClose={onClose}
      error={error}
      submit={{ label: common(rule ? "save" : "create"), run, busy: isPending }}
    >
      {!rule && <SubjectFields kind={kind} onKind={setKind} />}
      <div key={kind} className="grid grid-cols-2 items-end gap-4">
        {kind !== "release_regressed" && (
          <Field label={t(`thresholds.${kind}`)}>
            <Input
              name="threshold"
              type="number"
              step="any"
              min={0}
              max={kind === "failure_rate" ? 100 : undefined}
              defaultValue={tidy((threshold ?? 0) / unit)}
              required
            />
          </Field>
        )}
        <Field label={t("heldMinutes")}>
          <Input
            name="minutes"
            type="number"
            step="any"
            min={0}
            max={1440}
            defaultValue={tidy(forMs / MINUTE_MS)}
            required
          />
        </Field>
      </div>
      <ChannelChoice chosen={rule?.channels ?? null} />
      <Checkbox name="enabled" label={t("enabled")} defaultChecked={rule?.enabled ?? true} />
    </Dialog>
  );
}
