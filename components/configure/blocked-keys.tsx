import { ListOrdered } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { StateBadge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { Count } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { MessageLink } from "../ui/message-link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";

const SHOWN = 100;

export function BlockedKeys(params: { topic: string; group: string }): ReactNode {
  const t = useTranslations("configure.blocked");
  const query = useRead("listBlockedKeys", { params, query: { limit: SHOWN } });
  const head = (
    <>
      <Th>{t("orderKey")}</Th>
      <Th numeric>{t("waiting")}</Th>
      <Th>{t("head")}</Th>
      <Th>{t("headState")}</Th>
    </>
  );
  return (
    <Panel title={t("title")} description={t("hint", { shown: SHOWN })}>
      <Loaded query={query}>
        {({ keys }) =>
          keys.length === 0 ? (
            <EmptyState icon={ListOrdered} title={t("none")} hint={t("noneHint")} />
          ) : (
            <Table label={t("title")} head={head}>
              {keys.map(({ orderKey, blocked, headId, headState }) => (
                <Row key={orderKey}>
                  <Td className="min-w-48">
                    <Code>{orderKey}</Code>
                  </Td>
                  <Td numeric>
                    <Count value={blocked} />
                  </Td>
                  <Td>
                    <MessageLink id={headId} />
                  </Td>
                  <Td className="w-1/2">
                    <span className="flex items-center gap-2">
                      <StateBadge state={headState} />
                      {headState === "dead" && <span className="text-muted">{t("deadHead")}</span>}
                    </span>
                  </Td>
                </Row>
              ))}
            </Table>
          )
        }
      </Loaded>
    </Panel>
  );
}
