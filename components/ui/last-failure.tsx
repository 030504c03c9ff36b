import clsx from "clsx";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { FailureFacts } from "@/contract/look/deliveries.ts";

/** What went wrong last, on one line. Where that was not an error, such as expiry, an older error follows it. */
export function LastFailure({
  failure: { lastErrorTitle: lastError, lastFailure },
  past,
}: {
  failure: FailureFacts;
  past?: boolean;
}): ReactNode {
  const t = useTranslations("messages");
  if (lastFailure === null) return null;
  const last = lastFailure === "error" ? (lastError ?? "") : t(`failures.${lastFailure}`);
  const text = lastFailure === "error" || lastError === null ? last : t("afterError", { last, error: lastError });
  return (
    <span className={clsx("block truncate font-mono text-xs", past ? "text-muted" : "text-bad")} title={text}>
      {text}
    </span>
  );
}
