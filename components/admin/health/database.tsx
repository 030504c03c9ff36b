import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Health, TableSize } from "@/contract/health.ts";
import { useFormat } from "../../text/format.ts";
import { Fact, Facts } from "../../ui/facts.tsx";
import { Panel } from "../../ui/panel.tsx";
import { Row, Table, Td, Th } from "../../ui/table.tsx";

export function DatabaseFacts({ health }: { health: Health }): ReactNode {
  const t = useTranslations("admin.health");
  const common = useTranslations("common");
  const format = useFormat();
  const { settings, historyLength, oldestTransactions } = health;
  const { version, ...variables } = settings;
  const unknown = <span className="text-muted">{t("needsProcess")}</span>;
  const transactions = oldestTransactions?.map(({ connectionId, user, host, openMs }) => (
    <p key={connectionId}>
      {t("transaction", {
        id: String(connectionId),
        user: `${user ?? "?"}@${host ?? "?"}`,
        duration: format.duration(openMs),
      })}
    </p>
  ));
  return (
    <Panel title={t("database")} description={version} padded>
      <Facts>
        <Fact label={t("transactions")}>{transactions?.length === 0 ? common("none") : (transactions ?? unknown)}</Fact>
        <Fact label={t("history")}>{historyLength === null ? unknown : format.count(historyLength)}</Fact>
        {Object.entries(variables).map(([name, value]) => (
          <Fact key={name} label={<span className="font-mono text-xs">{name}</span>}>
            {value}
          </Fact>
        ))}
      </Facts>
    </Panel>
  );
}

export function TableSizes({ tables }: { tables: TableSize[] }): ReactNode {
  const t = useTranslations("admin.health");
  const format = useFormat();
  const total = tables.reduce((sum, { dataBytes, indexBytes }) => sum + dataBytes + indexBytes, 0);
  const head = (
    <>
      <Th>{t("table")}</Th>
      <Th numeric>{t("rows")}</Th>
      <Th numeric>{t("data")}</Th>
      <Th numeric>{t("indexes")}</Th>
    </>
  );
  return (
    <Panel title={t("tables")} description={t("tablesTotal", { size: format.bytes(total) })}>
      <Table long label={t("tables")} head={head}>
        {tables.map(({ name, rows, dataBytes, indexBytes }) => (
          <Row key={name} className="*:h-8">
            <Td className="w-full font-mono text-xs">{name}</Td>
            <Td numeric>{format.count(rows)}</Td>
            <Td numeric>{format.bytes(dataBytes)}</Td>
            <Td numeric>{format.bytes(indexBytes)}</Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}
