import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { type HealthWarning, TROUBLE_REASONS, type TroubleReason } from "@/contract/health.ts";
import { useRead } from "../../data/use-read.ts";
import { useFormat } from "../../text/format.ts";
import { code } from "../../ui/code.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { Notice } from "../../ui/notice.tsx";
import { DatabaseFacts, TableSizes } from "./database.tsx";
import { Nodes, UpkeepTasks } from "./nodes.tsx";
import { TroubleNotices } from "./troubles.tsx";

const REFRESH_MS = 10_000;

function isTrouble(kind: HealthWarning["kind"]): kind is TroubleReason {
  return TROUBLE_REASONS.includes(kind as TroubleReason);
}

function Warning({ warning: { kind, subject, value } }: { warning: HealthWarning }): ReactNode {
  const t = useTranslations("admin.health.warnings");
  const format = useFormat();
  if (isTrouble(kind)) return null;
  return (
    <Notice tone={kind === "not_durable" || kind === "upkeep_failing" ? "bad" : "warn"}>
      {t.rich(kind, { subject, value: format.count(value), duration: format.duration(Math.abs(value)), code })}
    </Notice>
  );
}

export function HealthReport(): ReactNode {
  const t = useTranslations("admin.health");
  return (
    <Loaded query={useRead("getHealth", {}, { refreshMs: REFRESH_MS })}>
      {(health) => (
        <>
          <div className="flex flex-col gap-2">
            {health.warnings.length === 0 && <Notice tone="good">{t("fine")}</Notice>}
            <TroubleNotices troubles={health.troubles.filter(({ over }) => !over)} />
            {health.warnings.map((warning) => (
              <Warning key={warning.kind + warning.subject + warning.value} warning={warning} />
            ))}
            <TroubleNotices troubles={health.troubles.filter(({ over }) => over)} over />
          </div>
          <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
            <div className="flex flex-col gap-4">
              <Nodes nodes={health.nodes} />
              <DatabaseFacts health={health} />
              <UpkeepTasks tasks={health.upkeep} />
            </div>
            <TableSizes tables={health.tables} />
          </div>
        </>
      )}
    </Loaded>
  );
}
