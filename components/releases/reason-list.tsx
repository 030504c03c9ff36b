import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { reasonValues } from "@/contract/look/reason-texts.ts";
import type { Reason } from "@/contract/look/reasons.ts";
import { useFormat } from "../text/format.ts";

export function ReasonList({ reasons }: { reasons: Reason[] }): ReactNode {
  const t = useTranslations("releases.reasons");
  const format = useFormat();
  return (
    <ul className="wrap-anywhere flex flex-col gap-1">
      {reasons.map((reason) => {
        const values = reasonValues(reason, format);
        return (
          <li key={`${reason.kind}/${reason.error?.fingerprint}`}>
            {t(reason.kind, values)} {reason.until && <span className="text-muted">{t("ended", values)}</span>}
          </li>
        );
      })}
    </ul>
  );
}
