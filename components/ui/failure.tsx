import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { ProblemCode } from "@/contract/problem.ts";
import { ApiError, UnconfirmedError } from "../data/api-error.ts";
import { Notice } from "./notice.tsx";

/** Why a request failed. A refusal has a headline in the viewer's language, above the broker's own words. */
export function Failure({ error }: { error: Error }): ReactNode {
  const t = useTranslations();
  if (!(error instanceof ApiError))
    return t(error instanceof UnconfirmedError ? "common.unconfirmed" : "common.unreachable");
  const { code, title, detail } = error.problem;
  // Behind a load balancer, a newer node may answer with a code that this page does not know.
  const headline = `problems.${code as ProblemCode}` as const;
  return (
    <>
      <span className="block font-medium">{t.has(headline) ? t(headline) : title}</span>
      {code === "topic_not_found" || code === "group_not_found" ? (
        // The broker's own words for these tell a program how to create it.
        <span className="mt-0.5 block font-normal text-xs">{t("overview.gone")}</span>
      ) : (
        <span lang="en" className="mt-0.5 block font-normal text-xs">
          {detail}
        </span>
      )}
    </>
  );
}

export function FailureNotice({ error, className }: { error?: Error | null; className?: string }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="bad" className={className}>
      <Failure error={error} />
    </Notice>
  );
}
