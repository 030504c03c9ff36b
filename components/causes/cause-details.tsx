import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { CauseTexts, type CauseTextsProps } from "./cause-texts.tsx";
import { AllTraits } from "./cause-traits.tsx";

export function CauseDetails(props: CauseTextsProps): ReactNode {
  const t = useTranslations("deadLetters");
  return (
    <div className="flex w-full min-w-0 flex-col gap-2 rounded-md border bg-page p-3">
      <h2 className="font-medium text-xs">{t("traits.title")}</h2>
      <AllTraits topic={props.topic} group={props.group} fingerprint={props.fingerprint} />
      <h2 className="mt-2 font-medium text-xs">{t("texts.title")}</h2>
      <CauseTexts {...props} />
    </div>
  );
}

export function DetailsToggle({ open, onChange }: { open: boolean; onChange(open: boolean): void }): ReactNode {
  const t = useTranslations("deadLetters");
  return (
    <button type="button" aria-expanded={open} className="link text-muted text-xs" onClick={() => onChange(!open)}>
      {t(open ? "hideDetails" : "showDetails")}
    </button>
  );
}
