import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { ChannelKind } from "@/contract/alert-kinds.ts";
import type { Channel, Target } from "@/contract/alerts.ts";
import { randomToken } from "../../data/random-token.ts";
import { Field, Input, Select } from "../../ui/field.tsx";
import { listOf, textOf } from "../form-values.ts";

const EXAMPLES = {
  webhook: "https://example.com/hooks/glassmq",
  slack: "https://hooks.slack.com/services/…",
  dingtalk: "https://oapi.dingtalk.com/robot/send?access_token=…",
  feishu: "https://open.feishu.cn/open-apis/bot/v2/hook/…",
  wecom: "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=…",
};

function HookFields({ kind }: { kind: Exclude<ChannelKind, "smtp"> }): ReactNode {
  const t = useTranslations("admin.channels");
  const [suggested] = useState(() => `whsec_${randomToken()}`);
  const ours = kind === "webhook";
  return (
    <>
      <Field label={t("url")} hint={t("urlHint")}>
        <Input name="url" type="url" placeholder={EXAMPLES[kind]} required />
      </Field>
      {kind !== "slack" && kind !== "wecom" && (
        <Field key={kind} label={t("secret")} hint={t(`secretHints.${kind}`)}>
          <Input name="secret" className="font-mono text-xs" defaultValue={ours ? suggested : ""} required={ours} />
        </Field>
      )}
    </>
  );
}

function MailFields({ mail }: { mail?: Channel["mail"] }): ReactNode {
  const t = useTranslations("admin.channels");
  const common = useTranslations("common");
  const [security, setSecurity] = useState<string>(mail?.security ?? (mail?.port === 465 ? "tls" : "starttls"));
  return (
    <div className="grid grid-cols-2 gap-4">
      <Field label={t("host")} className="col-span-2">
        <Input name="host" placeholder="smtp.example.com" defaultValue={mail?.host} required />
      </Field>
      <Field label={t("security")}>
        <Select name="security" value={security} onChange={({ target }) => setSecurity(target.value)}>
          <option value="starttls">STARTTLS</option>
          <option value="tls">TLS</option>
          <option value="none">{common("none")}</option>
        </Select>
      </Field>
      <Field label={t("port")}>
        <Input
          name="port"
          type="number"
          min={1}
          max={65_535}
          placeholder={{ tls: "465", starttls: "587" }[security] ?? "25"}
          defaultValue={mail?.port ?? ""}
        />
      </Field>
      <Field label={t("user")}>
        <Input name="user" defaultValue={mail?.user ?? ""} />
      </Field>
      <Field label={t("password")}>
        <Input name="password" type="password" autoComplete="new-password" />
      </Field>
      <Field label={t("from")} className="col-span-2">
        <Input name="from" placeholder="glassmq@example.com" defaultValue={mail?.from} required />
      </Field>
      <Field label={t("to")} hint={t("toHint")} className="col-span-2">
        <Input name="to" defaultValue={mail?.to.join(", ")} required />
      </Field>
    </div>
  );
}

export function TargetFields({ kind, channel }: { kind: ChannelKind; channel?: Channel }): ReactNode {
  return kind === "smtp" ? <MailFields mail={channel?.mail} /> : <HookFields kind={kind} />;
}

/** The broker checks what each kind needs. */
export function targetOf(kind: ChannelKind, form: FormData): Target {
  const names = kind === "smtp" ? ["host", "security", "user", "password", "from"] : ["url", "secret"];
  const texts = Object.fromEntries(names.map((name) => [name, textOf(form, name) || undefined]));
  const mail = kind === "smtp" && { port: Number(textOf(form, "port")) || undefined, to: listOf(form, "to") };
  return { kind, ...texts, ...mail } as Target;
}
