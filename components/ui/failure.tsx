import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { ApiError, isSignedOut, UnconfirmedError } from "../data/api-error.ts";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { wordRefusal } from "../text/refusal-words.ts";
import { Notice } from "./notice.tsx";

const LINE = "mt-0.5 block font-normal text-xs";

const signInLink = (chunks: ReactNode): ReactNode => (
  <a href={links.signIn()} target="_blank" rel="noopener" className="link">
    {chunks}
  </a>
);

/** Why a request failed, in the viewer's language. */
export function Failure({ error }: { error: Error }): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  if (!(error instanceof ApiError))
    return t(error instanceof UnconfirmedError ? "common.unconfirmed" : "common.unreachable");
  const { title, hint, lines } = wordRefusal(t, format, error.problem);
  return (
    <>
      <span className="block font-medium">{title}</span>
      <span className={LINE}>
        {isSignedOut(error) ? t.rich("refusals.signInElsewhere", { link: signInLink }) : hint}
      </span>
      {lines?.map((line) => (
        <span key={line} className="mt-1.5 block whitespace-pre-wrap rounded bg-surface px-2 py-1 font-normal text-xs">
          {line}
        </span>
      ))}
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
