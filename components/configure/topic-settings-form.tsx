import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import type { Topic, TopicChangeInput } from "@/contract/topics.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { code } from "../ui/code.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";
import { DeletePanel } from "./delete-panel.tsx";
import { LinesField, TextField } from "./draft-fields.tsx";
import { Section, SettingsPanel } from "./form-panel.tsx";
import { topicRisks } from "./risks.ts";
import { writeDuration, writeLines } from "./typed-values.ts";
import type { Reader, Texts } from "./use-draft.ts";
import { useSettings } from "./use-settings.ts";

function topicTexts(topic: Topic): Texts {
  return {
    description: topic.description ?? "",
    owner: topic.owner ?? "",
    keyPath: topic.keyPath ?? "",
    searchFields: writeLines(topic.searchFields),
    dedupWindowMs: writeDuration(topic.dedupWindowMs),
    archiveAfterMs: writeDuration(topic.archiveAfterMs),
    deleteAfterMs: writeDuration(topic.deleteAfterMs),
    partitions: String(topic.stream ? (topic.stream.partitions ?? 1) : ""),
    maxAgeMs: writeDuration(topic.stream?.maxAgeMs),
    maxBytes: String(topic.stream?.maxBytes ?? ""),
  };
}

export function readStream(reader: Reader): TopicChangeInput["stream"] {
  const partitions = reader.whole("partitions", 1, LIMITS.partitions);
  if (partitions === null) return null;
  return {
    partitions,
    maxAgeMs: reader.duration("maxAgeMs", 1, LIMITS.delayMs),
    maxBytes: reader.whole("maxBytes", 1, Number.MAX_SAFE_INTEGER),
  };
}

function readTopicSettings(reader: Reader): TopicChangeInput {
  return {
    description: reader.text("description"),
    owner: reader.text("owner"),
    keyPath: reader.text("keyPath")?.trim() || null,
    searchFields: (reader.text("searchFields") ?? "").split(/[\n,，]/).flatMap((field) => field.trim() || []),
    dedupWindowMs: reader.duration("dedupWindowMs", 1, LIMITS.delayMs),
    archiveAfterMs: reader.duration("archiveAfterMs", 0, LIMITS.delayMs),
    deleteAfterMs: reader.duration("deleteAfterMs", 0, LIMITS.delayMs),
    stream: readStream(reader),
  };
}

function IndexProgress(params: { topic: string }): ReactNode {
  const t = useTranslations("search");
  const fields = useRead("listSearchFields", { params }).data?.fields ?? [];
  return fields
    .filter(({ complete }) => !complete)
    .map(({ field, indexedBackTo }) => (
      <Notice key={field} className="col-span-full">
        {t.rich(indexedBackTo ? "indexedBackTo" : "indexStarting", {
          field,
          code,
          when: () => <Time at={indexedBackTo} />,
        })}
      </Notice>
    ));
}

function Settings({ topic, reload }: { topic: Topic; reload(): Promise<{ data?: Topic }> }): ReactNode {
  const t = useTranslations();
  const can = useCan();
  const params = { topic: topic.name };
  const format = useFormat();
  const write = useWrite("putTopic", { inlineError: true });
  const remove = useWrite("deleteTopic", { inlineError: true });
  const settings = useSettings({
    name: `settings ${topic.name}`,
    saved: topic,
    texts: topicTexts(topic),
    read: readTopicSettings,
    write,
    put: (body) => write.mutateAsync({ params, body }).then(reload),
  });
  const { draft, changes } = settings;
  const partitions = useRead("listPartitions", { params }, { enabled: topic.stream !== null }).data?.partitions ?? [];
  const largestBytes = Math.max(0, ...partitions.map(({ bytes }) => bytes));
  const unread = useRead(
    "listDeliveries",
    { query: { ...params, unrouted: true } },
    { enabled: topic.groups.length === 0 },
  ).data;
  const none = t("configure.settings.noLimit");
  const notStream = !draft.text("partitions").trim();
  return (
    <>
      <SettingsPanel
        settings={settings}
        risks={topicRisks(topic, changes, format, largestBytes)}
        readOnly={!can("operate", topic.name)}
      >
        <Section name="about">
          <TextField draft={draft} name="description" />
          <TextField draft={draft} name="owner" />
        </Section>
        <Section name="publishing">
          <TextField draft={draft} name="keyPath" />
          <TextField draft={draft} name="dedupWindowMs" />
          <LinesField draft={draft} name="searchFields" placeholder="data.customer.id" />
          {topic.searchFields.length > 0 && <IndexProgress topic={topic.name} />}
        </Section>
        <Section name="retention">
          <TextField draft={draft} name="archiveAfterMs" />
          <TextField draft={draft} name="deleteAfterMs" />
        </Section>
        <Section name="stream">
          <TextField draft={draft} name="partitions" inputMode="numeric" disabled={topic.stream !== null} wide />
          <TextField draft={draft} name="maxAgeMs" placeholder={none} disabled={notStream} />
          <TextField draft={draft} name="maxBytes" inputMode="numeric" placeholder={none} disabled={notStream} />
        </Section>
      </SettingsPanel>
      {can("operate", topic.name) && (
        <DeletePanel
          kind="topic"
          name={topic.name}
          counts={topic.counts}
          recount={async () => (await reload()).data?.counts}
          unread={
            topic.groups.length === 0 && unread
              ? { count: unread.deliveries.length, more: unread.nextCursor !== null }
              : undefined
          }
          streamed={partitions.reduce((sum, one) => sum + Number(one.nextOffset) - Number(one.firstOffset), 0)}
          remove={(force) => remove.mutateAsync({ params, query: { force } }).then(draft.reset)}
          next={links.overview()}
        />
      )}
    </>
  );
}

export function TopicSettingsForm(params: { topic: string }): ReactNode {
  const query = useRead("getTopic", { params });
  return <Loaded query={query}>{(topic) => <Settings topic={topic} reload={query.refetch} />}</Loaded>;
}
