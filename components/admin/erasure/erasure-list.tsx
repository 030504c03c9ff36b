import { Check, Eraser, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Erasure } from "@/contract/erasure.ts";
import { REFRESH_MS, useRead } from "../../data/use-read.ts";
import { Badge } from "../../ui/badge.tsx";
import { Code } from "../../ui/code.tsx";
import { Count } from "../../ui/count.tsx";
import { EmptyState } from "../../ui/empty-state.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { LongName } from "../../ui/long-name.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Panel } from "../../ui/panel.tsx";
import { Row, Table, Td, Th } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";

const WHILE_RUNNING_MS = 500;

function ErasureRow({ erasure }: { erasure: Erasure }): ReactNode {
  const t = useTranslations("erasure");
  const common = useTranslations("common");
  const { createdAt, state, createdBy, topic, field, reference, messages, traces } = erasure;
  return (
    <Row>
      <Td className="text-muted">
        <Time at={createdAt} />
      </Td>
      <Td>
        <Badge tone={state === "done" ? "good" : "accent"} icon={state === "done" ? Check : LoaderCircle}>
          {t(state)}
        </Badge>
      </Td>
      <Td className="font-medium">{createdBy}</Td>
      <Td className="max-w-56" title={topic ?? undefined}>
        <LongName>{topic ?? common("allTopics")}</LongName>
      </Td>
      <Td className="[&>code]:whitespace-nowrap">{field === null ? t("byKey") : <Code>{field}</Code>}</Td>
      <Td className="max-w-56 truncate" title={reference ?? undefined}>
        {reference}
      </Td>
      <Td numeric>
        <Count value={messages} />
      </Td>
      <Td numeric>
        <Count value={traces} />
      </Td>
    </Row>
  );
}

export function ErasureList(): ReactNode {
  const t = useTranslations("erasure");
  const common = useTranslations("common");
  const paging = usePaging();
  const list = useRead(
    "listErasures",
    { query: { cursor: paging.cursor } },
    { refreshMs: (page) => (page?.erasures.some(({ state }) => state === "running") ? WHILE_RUNNING_MS : REFRESH_MS) },
  );
  const head = (
    <>
      {[t("at"), t("state"), t("who"), common("topic"), t("by"), t("reference")].map((label) => (
        <Th key={label}>{label}</Th>
      ))}
      <Th numeric>{t("messages")}</Th>
      <Th numeric>{t("traces")}</Th>
    </>
  );
  return (
    <Panel title={t("history")}>
      <Loaded query={list}>
        {({ erasures, nextCursor }) => (
          <>
            {erasures.length === 0 ? (
              <EmptyState icon={Eraser} title={t("empty")} hint={t("emptyHint")} />
            ) : (
              <Table label={t("history")} head={head}>
                {erasures.map((erasure) => (
                  <ErasureRow key={erasure.id} erasure={erasure} />
                ))}
              </Table>
            )}
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
