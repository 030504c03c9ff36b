import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Figures } from "@/contract/look/figures.ts";
import { useFormat } from "../text/format.ts";
import { failureTone } from "../ui/count.tsx";
import { Stat, Stats } from "../ui/stat.tsx";
import { DeadTotal } from "./dead-total.tsx";

export function Totals({ figures }: { figures: Figures }): ReactNode {
  const t = useTranslations("overview");
  const format = useFormat();
  const { attempts, failureRate, retryRate } = figures;
  return (
    <Stats>
      <Stat label={t("columns.backlog")} note={t("pendingOrRetrying")}>
        {format.count(figures.backlog)}
      </Stat>
      <Stat label={t("columns.inPerSecond")} note={t("lastMinute")}>
        {format.compact(figures.inPerSecond)}
      </Stat>
      <Stat label={t("columns.outPerSecond")} note={t("lastMinute")}>
        {format.compact(figures.outPerSecond)}
      </Stat>
      <Stat label={t("columns.failureRate")} note={t("lastFiveMinutes")} tone={failureTone(failureRate)}>
        {attempts > 0 ? format.percent(failureRate) : "–"}
      </Stat>
      <Stat label={t("columns.retryRate")} note={t("lastFiveMinutes")}>
        {attempts > 0 ? format.percent(retryRate) : "–"}
      </Stat>
      <DeadTotal figures={figures} />
    </Stats>
  );
}
