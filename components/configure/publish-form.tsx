import { Send } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { DELAY_LEVELS_MS, LIMITS } from "@/contract/limits.ts";
import type { NewMessageInput, Published } from "@/contract/messages.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";
import { messageLink } from "../ui/message-link.tsx";
import { Notice } from "../ui/notice.tsx";
import { ChoiceField, HeadersField, LinesField, TextField } from "./draft-fields.tsx";
import { FormPanel, Section } from "./form-panel.tsx";
import { readLines } from "./typed-values.ts";
import { type Reader, useDraft } from "./use-draft.ts";

/** JSON is only checked here. It travels as a string, so that no digit of it changes. */
function readBody(reader: Reader, notJson: (reason: string) => string): NewMessageInput {
  const [data, format, contentType] = [reader.text("body") ?? "", reader.text("format"), reader.text("contentType")];
  if (format === "base64") return { dataBase64: data.replace(/\s/g, ""), contentType };
  if (format === "text") return { data, contentType };
  try {
    JSON.parse(data);
  } catch (error) {
    reader.refuse("body", notJson((error as Error).message));
  }
  return { data, contentType: contentType ?? "application/json" };
}

function readOptions(reader: Reader): NewMessageInput {
  const when = reader.text("when");
  const onlyGroups = readLines(reader.text("onlyGroups")?.replace(/[,，\s]/g, "\n") ?? "");
  return {
    key: reader.text("key"),
    routingKey: reader.text("routingKey"),
    headers: reader.headers("headers"),
    onlyGroups: onlyGroups.length > 0 ? onlyGroups : null,
    orderKey: reader.text("orderKey"),
    priority: reader.whole("priority", 0, LIMITS.priority),
    fairKey: reader.text("fairKey"),
    dedupKey: reader.text("dedupKey"),
    delayMs: when === "delay" ? reader.duration("delayMs", 0, LIMITS.delayMs) : null,
    deliverAt: when === "time" ? reader.time("time") : null,
    delayLevel: when === "level" ? reader.whole("delayLevel", 1, DELAY_LEVELS_MS.length) : null,
    ttlMs: reader.duration("ttlMs", 1, LIMITS.delayMs),
    maxRetries: reader.whole("messageMaxRetries", 0, LIMITS.maxRetries),
  };
}

function Result({ published }: { published: Published }): ReactNode {
  const { id, duplicate, cancelled, deleted, groups, partition, offset } = published;
  const t = useTranslations("configure.publish");
  const link = messageLink(id);
  const place = { partition: String(partition), offset: offset ?? "" };
  return (
    <Notice tone={duplicate || (groups === 0 && offset === undefined) ? "warn" : "good"} className="py-1.5">
      {duplicate
        ? t.rich(deleted ? "duplicateOfDeleted" : cancelled ? "duplicateOfCancelled" : "duplicate", { id, link })
        : t.rich("published", { id, groups, link })}{" "}
      {offset !== undefined && t("place", place)}
    </Notice>
  );
}

export function PublishForm({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("configure.publish");
  const draft = useDraft({ format: "json", when: "now" }, `publish ${topic}`);
  const publish = useWrite("publish", { inlineError: true });
  const submit = (): void => {
    publish.reset();
    const body = draft.read((reader) => ({
      ...readBody(reader, (reason) => t("notJson", { reason })),
      ...readOptions(reader),
    }));
    // The form shows a refusal as `error`.
    if (body) publish.mutateAsync({ params: { topic }, body }).then(draft.markSent, () => {});
  };
  const [published] = publish.data?.messages ?? [];
  const when = draft.text("when");
  const isJson = draft.text("format") === "json";
  return (
    <FormPanel
      title={t("title")}
      description={t("hint")}
      error={publish.error}
      onSubmit={submit}
      pinned={draft.edited}
      footer={
        <>
          <Button type="submit" variant="primary" icon={Send} busy={publish.isPending}>
            {t("button")}
          </Button>
          <div role="status" className="min-w-0 flex-1">
            {published && <Result published={published} />}
          </div>
        </>
      }
    >
      <Section name="message">
        <LinesField draft={draft} name="body" rows={7} placeholder={isJson ? '{"orderId": 1001}' : undefined} />
        <ChoiceField draft={draft} name="format" choices={["json", "text", "base64"]} />
        <TextField draft={draft} name="contentType" placeholder={isJson ? "application/json" : undefined} />
        <TextField draft={draft} name="key" />
      </Section>
      <Section name="routing">
        <TextField draft={draft} name="routingKey" />
        <TextField draft={draft} name="onlyGroups" />
        <HeadersField draft={draft} name="headers" />
      </Section>
      <Section name="delivery">
        <ChoiceField draft={draft} name="when" choices={["now", "delay", "time", "level"]} />
        {when === "now" && <div className="max-sm:hidden" />}
        {when === "delay" && <TextField draft={draft} name="delayMs" required />}
        {when === "time" && <TextField draft={draft} name="time" type="datetime-local" step={1} />}
        {when === "level" && <TextField draft={draft} name="delayLevel" inputMode="numeric" required />}
        <TextField draft={draft} name="orderKey" />
        <TextField draft={draft} name="dedupKey" />
        <TextField draft={draft} name="priority" inputMode="numeric" placeholder="0" />
        <TextField draft={draft} name="fairKey" />
        <TextField draft={draft} name="ttlMs" />
        <TextField draft={draft} name="messageMaxRetries" inputMode="numeric" />
      </Section>
    </FormPanel>
  );
}
