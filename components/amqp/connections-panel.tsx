import { Lock, OctagonPause, Plug } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Connection } from "@/contract/amqp.ts";
import { useRead } from "../data/use-read.ts";
import { Badge } from "../ui/badge.tsx";
import { Count, Nothing } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LongName } from "../ui/long-name.tsx";
import { usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { AgoTd, Row, Table, Td, Th } from "../ui/table.tsx";
import { PageButtons } from "./page-buttons.tsx";

const MOST_CONSUMERS = 10;

function ConnectionRow({ connection, queue }: { connection: Connection; queue: string | undefined }): ReactNode {
  const t = useTranslations("amqp.connections");
  const { name, user, address, library, version, actor, node, tls, blocked, channels, unacked, connectedAt } =
    connection;
  const all = connection.consumers.filter((one) => queue === undefined || one.queue === queue);
  const consumers = all.slice(0, MOST_CONSUMERS).map((one, index) => ({ ...one, key: `${index} ${one.tag}` }));
  const lines = (cell: (consumer: (typeof consumers)[number]) => ReactNode): ReactNode =>
    consumers.map((one) => (
      <div key={one.key} className="truncate">
        {cell(one)}
      </div>
    ));
  return (
    <Row className="align-top *:py-2">
      <Td className="max-w-80">
        <div className="flex items-center gap-1.5">
          <LongName className="font-medium" title={name ?? undefined}>
            {name || user || actor}
          </LongName>
          {version && <Badge>{version}</Badge>}
          {tls && <Badge icon={Lock}>TLS</Badge>}
          {blocked && (
            <Badge tone="warn" icon={OctagonPause} title={t("blockedHint")}>
              {t("blocked")}
            </Badge>
          )}
        </div>
        <div className="truncate text-muted text-xs" title={t("via", { actor, node })}>
          {[address, library].filter(Boolean).join(" · ")}
        </div>
      </Td>
      <Td grow>
        {all.length === 0 ? <Nothing /> : lines((one) => <LongName title={one.tag}>{one.queue}</LongName>)}
        {all.length > consumers.length && (
          <div className="text-muted">{t("more", { count: all.length - consumers.length })}</div>
        )}
      </Td>
      <Td numeric>
        {lines(({ prefetch }) =>
          prefetch === 0 ? <span className="text-muted">{t("noLimit")}</span> : <Count value={prefetch} />,
        )}
      </Td>
      <Td numeric>{all.length === 0 ? <Count value={unacked} /> : lines((one) => <Count value={one.unacked} />)}</Td>
      <Td numeric>
        <Count value={channels} />
      </Td>
      <AgoTd at={connectedAt} />
    </Row>
  );
}

/** A topic's AMQP connections. With `queue`, those that consume from it, and nothing if there are none. */
export function ConnectionsPanel({ topic, queue }: { topic: string; queue?: string }): ReactNode {
  const t = useTranslations("amqp.connections");
  const paging = usePaging();
  const query = useRead(
    "listConnections",
    { params: { topic }, query: { queue, cursor: paging.cursor } },
    { keepPrevious: true },
  );
  if (queue !== undefined && !query.data?.total) return null;
  const head = (
    <>
      <Th>{t("client")}</Th>
      <Th>{t("consumes")}</Th>
      <Th numeric>{t("prefetch")}</Th>
      <Th numeric>{t("unacked")}</Th>
      <Th numeric>{t("channels")}</Th>
      <Th>{t("connected")}</Th>
    </>
  );
  return (
    <Panel title={query.data ? t("count", { count: query.data.total }) : t("title")}>
      <Loaded query={query}>
        {({ connections, nextCursor }) => (
          <>
            {connections.length === 0 ? (
              <EmptyState
                icon={Plug}
                title={t("none")}
                hint={t("noneHint", { path: topic === "amqp" ? "%2F" : topic })}
              />
            ) : (
              <Table label={t("title")} head={head}>
                {connections.map((connection) => (
                  <ConnectionRow key={connection.id} connection={connection} queue={queue} />
                ))}
              </Table>
            )}
            <PageButtons paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
