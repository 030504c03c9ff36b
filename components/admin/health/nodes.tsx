import { CircleCheck, CircleX } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Health } from "@/contract/health.ts";
import { SECOND_MS } from "@/contract/limits.ts";
import { useFormat } from "../../text/format.ts";
import { Badge } from "../../ui/badge.tsx";
import { Panel } from "../../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../../ui/table.tsx";

export function Nodes({ nodes }: { nodes: Health["nodes"] }): ReactNode {
  const t = useTranslations("admin.health");
  const common = useTranslations("common");
  const format = useFormat();
  const head = (
    <>
      <Th>{t("node")}</Th>
      <Th>{common("state")}</Th>
      <Th>{t("started")}</Th>
      <Th numeric>{t("skew")}</Th>
    </>
  );
  return (
    <Panel title={t("nodes")}>
      <Table label={t("nodes")} head={head}>
        {nodes.map(({ id, host, pid, answering, live, startedAt, clockSkewMs }) => (
          <Row key={id}>
            <Td className="w-full">
              <span className="font-medium">{host}</span> <span className="text-muted">({pid})</span>{" "}
              {answering && <Badge>{t("answering")}</Badge>}
            </Td>
            <Td>
              <Badge tone={live ? "good" : "bad"} icon={live ? CircleCheck : CircleX}>
                {t(live ? "live" : "silent")}
              </Badge>
            </Td>
            <AgoTd at={startedAt} />
            <Td numeric>
              {["−", "", "+"][Math.sign(clockSkewMs) + 1]}
              {format.duration(Math.abs(clockSkewMs))}
            </Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}

function isTroubled({ lagMs, lastError }: Health["upkeep"][number]): boolean {
  return lagMs >= SECOND_MS || lastError !== null;
}

export function UpkeepTasks({ tasks }: { tasks: Health["upkeep"] }): ReactNode {
  const t = useTranslations("admin.health");
  const format = useFormat();
  const troubledFirst = tasks.toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)));
  const head = (
    <>
      <Th>{t("task")}</Th>
      <Th numeric>{t("lag")}</Th>
    </>
  );
  return (
    <Panel title={t("upkeep")} description={t("upkeepHint")}>
      <Table long label={t("upkeep")} head={head}>
        {troubledFirst.map(({ name, lagMs, lastError }) => (
          <Row key={name} className="*:h-8">
            <Td grow title={lastError ?? undefined}>
              <span className="font-mono text-xs">{name}</span> <span className="text-bad text-xs">{lastError}</span>
            </Td>
            <Td numeric>
              {lagMs < SECOND_MS ? <span className="text-muted">{t("onTime")}</span> : format.duration(lagMs)}
            </Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}
