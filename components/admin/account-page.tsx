"use client";

import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { MIN_PASSWORD_LENGTH } from "@/contract/rights.ts";
import { ApiError } from "../data/api-error.ts";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";
import { Fact, Facts } from "../ui/facts.tsx";
import { FailureNotice } from "../ui/failure.tsx";
import { Field, Input } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { GrantSummary } from "./access/grant.tsx";
import { textOf } from "./form-values.ts";

function PasswordForm({ name }: { name: string }): ReactNode {
  const t = useTranslations("admin");
  const [mismatch, setMismatch] = useState(false);
  const change = useWrite("changePassword", { inlineError: true });
  const wrong = change.error instanceof ApiError && change.error.problem.field === "currentPassword";
  const submit = (element: HTMLFormElement): void => {
    const form = new FormData(element);
    const body = { currentPassword: textOf(form, "current"), newPassword: textOf(form, "new") };
    const differ = body.newPassword !== textOf(form, "again");
    setMismatch(differ);
    const retype = (name: string): void => {
      const input = element.querySelector<HTMLInputElement>(`[name=${name}]`);
      input?.focus();
      input?.select();
    };
    if (differ) {
      retype("again");
      return;
    }
    const onSuccess = (): void => {
      element.reset();
      toast.success(t("account.changed"));
    };
    change.mutate({ body }, { onSuccess, onError: () => retype("current") });
  };
  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      {/* Tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={name} />
      <Field label={t("account.current")} error={wrong && t("account.wrong")}>
        <Input name="current" type="password" autoComplete="current-password" required />
      </Field>
      <Field label={t("users.newPassword")} hint={t("users.passwordHint", { length: String(MIN_PASSWORD_LENGTH) })}>
        <Input name="new" type="password" autoComplete="new-password" minLength={MIN_PASSWORD_LENGTH} required />
      </Field>
      <Field label={t("account.again")} error={mismatch && t("account.mismatch")}>
        <Input name="again" type="password" autoComplete="new-password" required />
      </Field>
      {!wrong && <FailureNotice error={change.error} />}
      <Button type="submit" variant="primary" busy={change.isPending} className="self-start">
        {t("account.change")}
      </Button>
    </form>
  );
}

export function AccountPage(): ReactNode {
  const t = useTranslations("admin");
  const common = useTranslations("common");
  const signOn = useTranslations("shell.signOn");
  return (
    <Page title={t("account.title")}>
      <Loaded query={useRead("getMe", {}, { refreshMs: false })}>
        {(me) => (
          <div className="flex max-w-md flex-col gap-4">
            <Panel title={t("account.access")} padded>
              <Facts>
                <Fact label={common("name")}>{me.name}</Fact>
                <Fact label={t("users.role")}>{me.role && t(`users.roles.${me.role}`)}</Fact>
                <Fact label={t("grant.topics")}>
                  <GrantSummary grant={me} />
                </Fact>
              </Facts>
            </Panel>
            {me.singleSignOn ? (
              <Notice>{signOn("noPassword")}</Notice>
            ) : (
              <Panel title={t("account.change")} description={t("account.changeEffect")} padded>
                <PasswordForm name={me.name} />
              </Panel>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
