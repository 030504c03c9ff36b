import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { ErasurePreview, SubjectInput } from "@/contract/erasure.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Button } from "../../ui/button.tsx";
import { Count } from "../../ui/count.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Input } from "../../ui/field.tsx";
import { LongName } from "../../ui/long-name.tsx";
import { MessageLink } from "../../ui/message-link.tsx";
import { Row, Table, Td, Th } from "../../ui/table.tsx";
import { textOf } from "../form-values.ts";

interface PreviewProps {
  subject: SubjectInput;
  found: ErasurePreview;
  onStarted(): void;
}

const COUNTS = ["messages", "copies", "deliveries", "unfinished"] as const;

function Confirmation({ subject, found, onStarted, onClose }: PreviewProps & { onClose(): void }): ReactNode {
  const t = useTranslations("erasure");
  const erase = useWrite("createErasure", { inlineError: true, onSuccess: onStarted });
  const run = (form: FormData): void => erase.mutate({ body: { ...subject, reference: textOf(form, "reference") } });
  return (
    <Dialog
      title={t(found.atLeast ? "confirmTitleAtLeast" : "confirmTitle", { count: found.messages })}
      description={t("confirmHint")}
      error={erase.error}
      onClose={onClose}
      submit={{ label: t("confirm"), busy: erase.isPending, danger: true, run }}
    >
      <Field label={t("reference")} hint={t("referenceHint")}>
        <Input name="reference" />
      </Field>
    </Dialog>
  );
}

function ByTopic({ topics }: Pick<ErasurePreview, "topics">): ReactNode {
  const t = useTranslations("erasure");
  const common = useTranslations("common");
  const head = (
    <>
      <Th>{common("topic")}</Th>
      {COUNTS.map((field) => (
        <Th key={field} numeric>
          {t(field)}
        </Th>
      ))}
    </>
  );
  return (
    <div className="max-w-2xl overflow-clip rounded-md border">
      <Table label={t("preview")} head={head}>
        {topics.map((counts) => (
          <Row key={counts.topic}>
            <Td className="max-w-56 font-medium" title={counts.topic}>
              <LongName>{counts.topic}</LongName>
            </Td>
            {COUNTS.map((field) => (
              <Td key={field} numeric>
                <Count value={counts[field]} />
              </Td>
            ))}
          </Row>
        ))}
      </Table>
    </div>
  );
}

export function Preview(props: PreviewProps): ReactNode {
  const t = useTranslations("erasure");
  const [confirming, setConfirming] = useState(false);
  const { messages, topics, examples, unfinished, schedules, followers, elsewhere, atLeast, searchesTexts } =
    props.found;
  const notes = [
    unfinished > 0 && t("willDrop", { count: unfinished }),
    schedules > 0 && t("schedules", { count: schedules }),
    followers > 0 && t("followers", { count: followers }),
    elsewhere > 0 && t("elsewhere", { count: elsewhere }),
    t(searchesTexts ? "texts" : "tooShort"),
  ].filter((note) => note !== false);
  return (
    <div className="flex flex-col gap-3 border-t pt-4">
      <p role="status" className="flex flex-wrap gap-x-2">
        <span className="font-semibold">
          {messages === 0 ? t("none") : t(atLeast ? "foundAtLeast" : "found", { count: messages })}
        </span>
        {messages > 0 && <span className="text-muted">{t("examples")}</span>}
        {examples.map((id) => (
          <MessageLink key={id} id={id} />
        ))}
      </p>
      {messages > 0 && <ByTopic topics={topics} />}
      <ul className="list-disc pl-4 text-muted">
        {notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
      <Button variant="danger" className="self-start" onClick={() => setConfirming(true)}>
        {t("erase")}
      </Button>
      {confirming && <Confirmation {...props} onClose={() => setConfirming(false)} />}
    </div>
  );
}
