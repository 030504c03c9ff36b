import { ChevronLeft, ChevronRight, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Message } from "@/contract/messages.ts";
import type { Partition } from "@/contract/streams.ts";
import { useRead } from "../data/use-read.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { Button } from "../ui/button.tsx";
import { Nothing } from "../ui/count.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Input } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { MessageLink } from "../ui/message-link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const PAGE = 25;
const PREVIEW_UNITS = 300;

interface BrowseProps {
  topic: string;
  partition: Partition;
  /** An offset, a time or `earliest`; null follows the end. */
  from: string | null;
  go(from: string | null): void;
}

function Jump({ go }: Pick<BrowseProps, "go">): ReactNode {
  const t = useTranslations("configure.stream");
  const jump = (read: (typed: string) => string) => (form: FormData) => go(read(String(form.get("from"))));
  return (
    <div className="flex flex-wrap items-center gap-2 border-b px-4 py-3">
      <Button onClick={() => go("earliest")}>{t("oldest")}</Button>
      <Button onClick={() => go(null)}>{t("newest")}</Button>
      <form className="flex gap-1 sm:ml-2" action={jump((offset) => offset.trim())}>
        <Input
          name="from"
          required
          inputMode="numeric"
          pattern="\s*\d+\s*"
          aria-label={t("offset")}
          placeholder={t("offset")}
          className="w-28"
        />
        <Button type="submit">{t("goToOffset")}</Button>
      </form>
      <form className="flex min-w-0 gap-1 sm:ml-2" action={jump((time) => new Date(time).toISOString())}>
        <Input name="from" required type="datetime-local" step={1} max="9999-01-01T00:00" aria-label={t("time")} />
        <Button type="submit">{t("goToTime")}</Button>
      </form>
    </div>
  );
}

function MessagesTable({ messages }: { messages: Message[] }): ReactNode {
  const t = useTranslations();
  const seesBodies = useSeesBodies();
  if (messages.length === 0) return <EmptyState icon={Inbox} title={t("configure.stream.empty")} />;
  const head = (
    <>
      <Th numeric>{t("configure.stream.offset")}</Th>
      <Th>{t("common.message")}</Th>
      <Th>{t("configure.stream.published")}</Th>
      <Th className={seesBodies ? undefined : "w-full"}>{t("common.key")}</Th>
      {seesBodies && <Th>{t("configure.fields.body.label")}</Th>}
    </>
  );
  return (
    <Table label={t("configure.stream.messages")} head={head}>
      {messages.map(({ id, offset, publishedAt, key, data, dataBase64 }) => (
        <Row key={id}>
          <Td numeric>{offset}</Td>
          <Td>
            <MessageLink id={id} />
          </Td>
          <Td>
            <Time at={publishedAt} milliseconds />
          </Td>
          <Td className="max-w-56 truncate">{key ?? <Nothing />}</Td>
          {seesBodies && (
            <Td grow className="font-mono text-muted text-xs">
              {dataBase64 === undefined ? data?.slice(0, PREVIEW_UNITS) : t("configure.stream.bytes")}
            </Td>
          )}
        </Row>
      ))}
    </Table>
  );
}

export function PartitionMessages({ topic, partition, from, go }: BrowseProps): ReactNode {
  const t = useTranslations();
  const [first, next] = [Number(partition.firstOffset), Number(partition.nextOffset)];
  const startingAt = (offset: number): string => (offset <= first ? "earliest" : String(offset));
  const query = useRead(
    "readPartition",
    { params: { topic, partition: partition.partition }, query: { from: from ?? startingAt(next - PAGE), max: PAGE } },
    { keepPrevious: from === null },
  );
  const end = Number(query.data?.nextOffset ?? next);
  const start = end - (query.data?.messages.length ?? 0);
  return (
    <Panel
      title={t("configure.stream.numbered", { partition: partition.partition })}
      description={from === null ? t("configure.stream.following") : undefined}
      actions={
        <>
          <Button
            size="sm"
            icon={ChevronLeft}
            disabled={!query.data || start <= first}
            onClick={() => go(startingAt(start - PAGE))}
          >
            {t("common.older")}
          </Button>
          <Button size="sm" icon={ChevronRight} disabled={end >= next} onClick={() => go(String(end))}>
            {t("common.newer")}
          </Button>
        </>
      }
    >
      <Jump go={go} />
      <Loaded query={query}>{({ messages }) => <MessagesTable messages={messages} />}</Loaded>
    </Panel>
  );
}
