import { Link2, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Binding } from "@/contract/amqp.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { ConfirmDialog } from "../ui/confirm-button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LongName } from "../ui/long-name.tsx";
import { usePaging } from "../ui/pager.tsx";
import { Panel } from "../ui/panel.tsx";
import { ActionsTh, Row, Table, Td, Th } from "../ui/table.tsx";
import { ArgumentList } from "./argument-list.tsx";
import { BindingDialog } from "./binding-dialog.tsx";
import { PageButtons } from "./page-buttons.tsx";

const NAME_CELL = "max-w-80";

function BindingCells({ source, destination, destinationType, routingKey, arguments: table }: Binding): ReactNode {
  const t = useTranslations("amqp");
  return (
    <>
      <Td className={NAME_CELL} title={source}>
        <LongName>{source}</LongName>
      </Td>
      <Td className={NAME_CELL} title={destination}>
        <span className="flex items-center gap-1">
          {destinationType === "exchange" && <Badge>{t("exchange")}</Badge>} <LongName>{destination}</LongName>
        </span>
      </Td>
      <Td className="w-full min-w-48">
        <span className="flex flex-wrap gap-1 py-2">
          {routingKey && <Code>{routingKey}</Code>}
          <ArgumentList table={table} />
        </span>
      </Td>
    </>
  );
}

/** A topic's bindings, or with `queue` those of one queue. */
export function BindingsPanel({ topic, queue, search }: { topic: string; queue?: string; search?: string }): ReactNode {
  const t = useTranslations("amqp");
  const mayEdit = useCan()("operate", topic);
  const paging = usePaging();
  const filter = {
    destination: queue,
    destinationType: queue === undefined ? undefined : ("queue" as const),
    search: search || undefined,
  };
  const query = useRead(
    "listBindings",
    { params: { topic }, query: { ...filter, cursor: paging.cursor } },
    { keepPrevious: true },
  );
  const [edited, setEdited] = useState<Partial<Binding>>();
  const [removed, setRemoved] = useState<Binding>();
  const remove = useWrite("deleteBinding", { inlineError: true });
  const add = mayEdit && (
    <Button size="sm" icon={Plus} onClick={() => setEdited({ destination: queue })}>
      {t("addBinding")}
    </Button>
  );
  const head = (
    <>
      <Th>{t("source")}</Th>
      <Th>{t("destination")}</Th>
      <Th>{t("matches")}</Th>
      {mayEdit && <ActionsTh />}
    </>
  );
  const rowOf = (binding: Binding): ReactNode => {
    const { id, source, destination, routingKey } = binding;
    const names = { source, destination, routingKey };
    return (
      <Row key={id}>
        <BindingCells {...binding} />
        {mayEdit && (
          <Td className="text-right">
            <Button
              size="sm"
              variant="ghost"
              icon={Pencil}
              aria-label={t("edit", names)}
              onClick={() => setEdited(binding)}
            />
            <Button
              size="sm"
              variant="ghost"
              icon={Trash2}
              aria-label={t("remove", names)}
              onClick={() => setRemoved(binding)}
            />
          </Td>
        )}
      </Row>
    );
  };
  return (
    <Panel title={query.data ? t("bindingCount", { count: query.data.total }) : t("bindings")} actions={add}>
      <Loaded query={query}>
        {({ bindings, nextCursor }) => (
          <>
            {bindings.length === 0 ? (
              <EmptyState
                icon={Link2}
                title={t(search ? "nothingFound" : "noBindings")}
                hint={!search && t("noBindingsHint")}
              />
            ) : (
              <Table label={t("bindings")} head={head}>
                {bindings.map(rowOf)}
              </Table>
            )}
            <PageButtons paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
      {edited && <BindingDialog topic={topic} binding={edited} onClose={() => setEdited(undefined)} />}
      {removed && (
        <ConfirmDialog
          title={t("removeTitle", { source: removed.source, destination: removed.destination })}
          description={`${removed.routingKey && t("removeKey", { routingKey: removed.routingKey })} ${t("removeHint")}`}
          label={t("removeLabel")}
          run={() => remove.mutateAsync({ params: { topic, id: removed.id } })}
          onClose={() => setRemoved(undefined)}
        />
      )}
    </Panel>
  );
}
