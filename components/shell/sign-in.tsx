"use client";

import { type ReactNode, useActionState, useEffect, useRef } from "react";
import { useTranslations } from "use-intl";
import { signIn } from "@/components/shell/session-actions.ts";
import { ApiError } from "../data/api-error.ts";
import { Button } from "../ui/button.tsx";
import { code } from "../ui/code.tsx";
import { Failure } from "../ui/failure.tsx";
import { Field, Input } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { destination } from "./destination.ts";
import { Doorway } from "./doorway.tsx";
import { SignOn } from "./sign-on.tsx";
import type { SignOnOffer } from "./sign-on-routes.ts";

export function SignIn({ signOn }: { signOn?: SignOnOffer }): ReactNode {
  const t = useTranslations();
  const [last, submit, busy] = useActionState<{ name: string; error?: ReactNode }, FormData>(
    async (_, form) => {
      const name = String(form.get("name")).trim();
      try {
        const problem = await signIn(name, String(form.get("password")));
        if (problem)
          return {
            name,
            error: problem.status === 401 ? t("shell.wrongPassword") : <Failure error={new ApiError(problem)} />,
          };
      } catch {
        return { name, error: t("common.unreachable") };
      }
      location.replace(destination(new URLSearchParams(location.search).get("next"), location.origin));
      return { name };
    },
    { name: "" },
  );
  const password = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (last.error) password.current?.focus();
  }, [last]);
  return (
    <Doorway title={t("shell.signInTitle")}>
      <form action={submit} className="flex w-full flex-col gap-4 rounded-xl border bg-surface p-6 shadow-xs">
        {signOn && <SignOn {...signOn} />}
        <Field label={t("shell.userName")}>
          <Input
            name="name"
            required
            autoFocus={!signOn}
            autoCapitalize="none"
            autoComplete="username"
            defaultValue={last.name}
          />
        </Field>
        <Field label={t("shell.password")}>
          <Input ref={password} name="password" type="password" required autoComplete="current-password" />
        </Field>
        {last.error && <Notice tone="bad">{last.error}</Notice>}
        <Button type="submit" variant={signOn ? "secondary" : "primary"} busy={busy}>
          {t("shell.signIn")}
        </Button>
      </form>
      {!signOn && (
        <p className="text-balance text-center text-muted text-xs leading-5">
          {t.rich("shell.firstPassword", { code })}
        </p>
      )}
    </Doorway>
  );
}
