import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { Dialog } from "../ui/dialog.tsx";
import { CreateButton } from "./create-button.tsx";
import { ChoiceField, TextField } from "./draft-fields.tsx";
import { FilterFields } from "./filter-fields.tsx";
import { readFilter } from "./group-settings.ts";
import { RiskNotices, useRiskQuestion } from "./risk-notices.tsx";
import { patternRisks } from "./risks.ts";
import { readLines } from "./typed-values.ts";
import { useDraft } from "./use-draft.ts";

function CreateGroupDialog({ topic, onClose }: { topic: string; onClose(): void }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const groups = useRead("getTopic", { params: { topic } }).data?.groups;
  // Fixed, so that the choice does not change under the user when a group appears.
  const [isFirst] = useState(groups?.length === 0);
  const draft = useDraft({ from: isFirst ? "earliest" : "latest", match: "all" });
  const params = { topic, group: draft.text("name").trim() };
  const put = useWrite("putGroup", {
    inlineError: true,
    onSuccess: ({ name }) => router.push(links.group(topic, name)),
  });
  const fromTime = draft.text("from") === "time";
  const risks = patternRisks(readLines(draft.text("routingKeys")));
  const question = useRiskQuestion(risks, "create");
  const create = (): void => {
    const body = draft.read((reader) => ({
      from: fromTime ? reader.time("time") : reader.text("from"),
      filter: readFilter(reader),
    }));
    if (body) question.askBefore(() => put.mutate({ params, body: { ...body, expected: null } }));
  };
  return (
    <Dialog
      title={t("configure.create.group")}
      description={t("configure.create.groupHint", { topic })}
      onClose={onClose}
      error={put.error}
      submit={{
        label: t("common.create"),
        run: create,
        disabled: !params.group,
        busy: put.isPending || put.isSuccess,
      }}
    >
      <TextField draft={draft} name="name" />
      <ChoiceField draft={draft} name="from" choices={["earliest", "latest", "time"]} />
      {fromTime && <TextField draft={draft} name="time" type="datetime-local" step={1} />}
      <FilterFields draft={draft} />
      {question.dialog || <RiskNotices risks={risks} />}
    </Dialog>
  );
}

export function CreateGroupButton({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("configure.create");
  if (!useCan()("operate", topic)) return null;
  return <CreateButton label={t("group")} dialog={(close) => <CreateGroupDialog topic={topic} onClose={close} />} />;
}
