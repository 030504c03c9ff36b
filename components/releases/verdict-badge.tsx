import { CircleCheck, CircleHelp, TrendingUp } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Reason } from "@/contract/look/reasons.ts";
import type { Verdict } from "@/contract/look/releases.ts";
import { Badge } from "../ui/badge.tsx";

export const VERDICT_LOOKS = {
  healthy: { tone: "good", icon: CircleCheck },
  regressed: { tone: "bad", icon: TrendingUp },
  unknown: { tone: "neutral", icon: CircleHelp },
} as const;

/** Whether nothing is known against it, and it only lacks traffic. */
export function lacksAttempts(reasons: readonly Reason[]): boolean {
  return reasons.every(({ kind }) => kind === "few_attempts");
}

export function VerdictBadge({ verdict, reasons }: { verdict: Verdict; reasons?: Reason[] }): ReactNode {
  const t = useTranslations("releases.verdicts");
  return (
    <Badge {...VERDICT_LOOKS[verdict]}>
      {t(verdict === "unknown" && reasons && lacksAttempts(reasons) ? "fewAttempts" : verdict)}
    </Badge>
  );
}
