import { Plug, Tag } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Consumer } from "@/contract/look/figures.ts";
import { useTimeRange } from "../charts/use-time-range.ts";
import { useRead } from "../data/use-read.ts";
import { VersionsTable } from "../releases/versions-table.tsx";
import { Badge } from "../ui/badge.tsx";
import { code } from "../ui/code.tsx";
import { Count, Nothing } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { RangePicker } from "./range-picker.tsx";

function ConsumersTable({ consumers }: { consumers: Consumer[] }): ReactNode {
  const t = useTranslations("group");
  const common = useTranslations("common");
  if (consumers.length === 0)
    return <EmptyState icon={Plug} title={t("noConsumers")} hint={t.rich("consumersHint", { code })} />;
  const head = (
    <>
      <Th>{t("consumer")}</Th>
      <Th>{t("version")}</Th>
      <Th>{common("state")}</Th>
      <Th numeric>{t("inFlight")}</Th>
      <Th>{t("lastSeen")}</Th>
    </>
  );
  return (
    <Table label={t("tabs.consumers")} head={head}>
      {consumers.map(({ name, version, live, inFlight, lastSeenAt }) => (
        <Row key={JSON.stringify([name, version])}>
          <NameTd>{name || <span className="text-muted">{t("unnamed")}</span>}</NameTd>
          <NameTd className="min-w-40">{version ?? <Nothing />}</NameTd>
          <Td>
            <Badge tone={live ? "good" : "neutral"}>{t(live ? "live" : "gone")}</Badge>
          </Td>
          <Td numeric>
            <Count value={inFlight} />
          </Td>
          <AgoTd at={lastSeenAt} />
        </Row>
      ))}
    </Table>
  );
}

export function Consumers({ topic, group }: { topic: string; group: string }): ReactNode {
  const t = useTranslations("group");
  const time = useTimeRange();
  const query = useRead(
    "listConsumers",
    { params: { topic, group }, query: time.span ?? time.shown },
    { keepPrevious: true },
  );
  return (
    <>
      <RangePicker time={time} />
      <Loaded query={query}>
        {({ consumers, versions }) => (
          <>
            <Panel title={t("versions")}>
              {versions.length > 0 ? (
                <VersionsTable topic={topic} group={group} versions={versions} />
              ) : (
                <EmptyState icon={Tag} title={t("noAttempts")} />
              )}
            </Panel>
            <Panel title={t("tabs.consumers")}>
              <ConsumersTable consumers={consumers} />
            </Panel>
          </>
        )}
      </Loaded>
    </>
  );
}
