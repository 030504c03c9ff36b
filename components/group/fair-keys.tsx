import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { Code } from "../ui/code.tsx";
import { Count } from "../ui/count.tsx";
import { NameTd } from "../ui/name-cell.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";

const SHOWN = 10;

/** It shows nothing unless messages with a fair key are waiting. */
export function FairKeys(params: { topic: string; group: string }): ReactNode {
  const t = useTranslations("group");
  const keys = useRead("listFairKeys", { params, query: { limit: SHOWN } }, { refreshMs: 5000 }).data?.keys ?? [];
  if (!keys.some(({ fairKey }) => fairKey !== "")) return null;
  const head = (
    <>
      <Th>{t("fairKeys.key")}</Th>
      <Th numeric>{t("fairKeys.waiting")}</Th>
      <Th numeric>{t("inFlight")}</Th>
    </>
  );
  return (
    <Panel title={t("fairKeys.title")} description={t("fairKeys.hint", { shown: SHOWN })}>
      <Table label={t("fairKeys.title")} head={head}>
        {keys.map(({ fairKey, waiting, inFlight }) => (
          <Row key={fairKey}>
            <NameTd>
              {fairKey ? <Code>{fairKey}</Code> : <span className="text-muted">{t("fairKeys.none")}</span>}
            </NameTd>
            <Td numeric>
              <Count value={waiting} />
            </Td>
            <Td numeric>
              <Count value={inFlight} />
            </Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}
