import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { links } from "../links.ts";
import { Dialog } from "../ui/dialog.tsx";
import { CreateButton } from "./create-button.tsx";
import { TextField } from "./draft-fields.tsx";
import { readStream } from "./topic-settings-form.tsx";
import { useDraft } from "./use-draft.ts";

function CreateTopicDialog({ onClose }: { onClose(): void }): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const draft = useDraft({});
  const params = { topic: draft.text("name").trim() };
  const put = useWrite("putTopic", { inlineError: true, onSuccess: ({ name }) => router.push(links.topic(name)) });
  const create = (): void => {
    const body = draft.read((reader) => ({ description: reader.text("description"), stream: readStream(reader) }));
    if (body) put.mutate({ params, body: { ...body, expected: null } });
  };
  return (
    <Dialog
      title={t("configure.create.topic")}
      description={t("configure.create.topicHint")}
      onClose={onClose}
      error={put.error}
      submit={{
        label: t("common.create"),
        run: create,
        disabled: !params.topic,
        busy: put.isPending || put.isSuccess,
      }}
    >
      <TextField draft={draft} name="name" />
      <TextField draft={draft} name="description" />
      <TextField draft={draft} name="partitions" inputMode="numeric" />
    </Dialog>
  );
}

export function CreateTopicButton(): ReactNode {
  const t = useTranslations("configure.create");
  if (!useCan()("operate")) return null;
  return <CreateButton label={t("topic")} dialog={(close) => <CreateTopicDialog onClose={close} />} />;
}
