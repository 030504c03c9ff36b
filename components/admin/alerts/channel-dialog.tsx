import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { CHANNEL_KINDS, type ChannelKind, type NoticeLanguage } from "@/contract/alert-kinds.ts";
import type { Channel } from "@/contract/alerts.ts";
import { useChanges } from "../../data/use-changes.ts";
import { useWrite } from "../../data/use-write.tsx";
import { LOCALES } from "../../text/locales.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Checkbox, Field, Input, Select } from "../../ui/field.tsx";
import { textOf } from "../form-values.ts";
import { TargetFields, targetOf } from "./target-fields.tsx";
import { useNoticeLanguage } from "./use-notice-language.ts";

interface ChannelDialogProps {
  channel?: Channel;
  /** With the secret that is shown this once, if there is one. */
  onSaved(standardSecret: string | null): void;
  onClose(): void;
}

export function ChannelDialog({ channel, onSaved, onClose }: ChannelDialogProps): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const ownLanguage = useNoticeLanguage();
  const [kind, setKind] = useState(channel?.kind ?? "webhook");
  const [withTarget, setWithTarget] = useState(!channel);
  const put = useWrite("putChannel", {
    inlineError: true,
    onSuccess: (saved) => onSaved(saved.standardSecret ?? null),
  });
  const changesIn = useChanges(channel, put.error);
  const run = (form: FormData): void => {
    const name = channel?.name ?? textOf(form, "name").trim();
    const language = textOf(form, "language") as NoticeLanguage;
    const target = withTarget ? targetOf(kind, form) : undefined;
    const settings = channel
      ? changesIn({ language, enabled: form.has("enabled") }, target && ["kind", "address", "mail"])
      : { language, expected: null };
    put.mutate({ params: { name }, body: { ...settings, target } });
  };
  return (
    <Dialog
      title={channel ? t("editNamed", { name: channel.name }) : t("channels.add")}
      onClose={onClose}
      error={put.error}
      submit={{ label: common(channel ? "save" : "create"), run, busy: put.isPending }}
    >
      {!channel && (
        <div className="grid grid-cols-2 gap-4">
          <Field label={common("name")}>
            <Input name="name" placeholder="on-call" required />
          </Field>
          <Field label={t("channels.kind")}>
            <Select value={kind} onChange={({ target }) => setKind(target.value as ChannelKind)}>
              {CHANNEL_KINDS.map((option) => (
                <option key={option} value={option}>
                  {t(`channels.kinds.${option}`)}
                </option>
              ))}
            </Select>
          </Field>
        </div>
      )}
      {channel && (
        <>
          <Checkbox name="enabled" label={t("channels.enabled")} defaultChecked={channel.enabled} />
          <Checkbox label={t("channels.replace")} checked={withTarget} onChange={() => setWithTarget(!withTarget)} />
        </>
      )}
      {withTarget && <TargetFields kind={kind} channel={channel} />}
      <Field label={t("channels.language")}>
        <Select name="language" defaultValue={channel?.language ?? ownLanguage}>
          <option value="en">{LOCALES.en}</option>
          <option value="zh">{LOCALES["zh-CN"]}</option>
        </Select>
      </Field>
    </Dialog>
  );
}
