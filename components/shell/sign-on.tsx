import { KeyRound } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useTranslations } from "use-intl";
import { MINUTE_MS } from "@/contract/limits.ts";
import { SIGN_ON_START_PATH } from "@/contract/sign-on.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import type { SignOnOffer } from "./sign-on-routes.ts";

const RENEWED_AT = "glassmq-renewed-at";

function start(publicUrl: string): void {
  location.assign(publicUrl + SIGN_ON_START_PATH + location.search);
}

export function SignOn({ publicUrl, renews, failure }: SignOnOffer): ReactNode {
  const t = useTranslations("shell.signOn");
  useEffect(() => {
    // Once a minute at most, so that Back leads to the password form when the provider is down.
    if (!renews || Date.now() - Number(sessionStorage.getItem(RENEWED_AT)) < MINUTE_MS) return;
    sessionStorage.setItem(RENEWED_AT, String(Date.now()));
    start(publicUrl);
  }, [renews, publicUrl]);
  return (
    <>
      {failure && (
        <Notice tone="bad" className="wrap-anywhere">
          {t(`failures.${failure.reason}`, { detail: failure.detail })}
        </Notice>
      )}
      <Button variant="primary" icon={KeyRound} autoFocus onClick={() => start(publicUrl)}>
        {t("start")}
      </Button>
      <p className="flex items-center gap-3 text-muted text-xs before:flex-1 before:border-t after:flex-1 after:border-t">
        {t("or")}
      </p>
    </>
  );
}
