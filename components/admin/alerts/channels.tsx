import { BellOff, CircleCheck, CircleX, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import type { Channel } from "@/contract/alerts.ts";
import { useRead } from "../../data/use-read.ts";
import { useWrite } from "../../data/use-write.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { EmptyState } from "../../ui/empty-state.tsx";
import { Loaded } from "../../ui/loaded.tsx";
import { Panel } from "../../ui/panel.tsx";
import { ActionsTh, Row, Table, Td, Th } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { RowActions } from "../row-actions.tsx";
import { useNewSecret } from "../use-new-secret.tsx";
import { WHOLE_LIST } from "../whole-list.ts";
import { ChannelDialog } from "./channel-dialog.tsx";

function LastSend({ channel: { error, sentAt } }: { channel: Channel }): ReactNode {
  const t = useTranslations("admin");
  if (!error && !sentAt) return <span className="text-muted">{t("channels.unused")}</span>;
  return (
    <span className="flex items-center gap-2">
      <Badge tone={error ? "bad" : "good"} icon={error ? CircleX : CircleCheck}>
        {t(`notices.states.${error ? "failed" : "sent"}`)}
      </Badge>
      <span className="wrap-anywhere whitespace-normal py-1.5 text-muted">
        {error ?? <Time at={sentAt} relative />}
      </span>
    </span>
  );
}

function ChannelRow({ channel, onEdit }: { channel: Channel; onEdit(): void }): ReactNode {
  const t = useTranslations("admin");
  const { name, address } = channel;
  const remove = useWrite("deleteChannel", { inlineError: true });
  const test = useWrite("testChannel", {
    onSuccess: ({ error }) => (error ? toast.error(error) : toast.success(t("channels.tested", { name }))),
  });
  return (
    <Row>
      <Td className="font-medium">
        {name} {!channel.enabled && <Badge icon={BellOff}>{t("off")}</Badge>}
      </Td>
      <Td>{t(`channels.kinds.${channel.kind}`)}</Td>
      <Td className="max-w-72 truncate text-muted" title={address}>
        {address}
      </Td>
      <Td className="w-full min-w-md">
        <LastSend channel={channel} />
      </Td>
      <RowActions
        name={name}
        onEdit={onEdit}
        deletion={{
          title: t("channels.confirmDelete", { name }),
          description: t("channels.deleteEffect"),
          run: () => remove.mutateAsync({ params: { name } }),
        }}
      >
        <Button size="sm" busy={test.isPending} onClick={() => test.mutate({ params: { name } })}>
          {t("channels.test")}
        </Button>
      </RowActions>
    </Row>
  );
}

export function Channels(): ReactNode {
  const t = useTranslations("admin.channels");
  const common = useTranslations("common");
  const list = useRead("listChannels", WHOLE_LIST);
  const [editing, setEditing] = useState<{ channel?: Channel }>();
  const [secretDialog, showSecret] = useNewSecret("channel-secret", {
    title: t("saved"),
    description: t("standardSecret"),
  });
  const saved = (standardSecret: string | null): void => {
    setEditing(undefined);
    showSecret(standardSecret);
  };
  const add = (
    <Button icon={Plus} onClick={() => setEditing({})}>
      {t("add")}
    </Button>
  );
  const head = (
    <>
      <Th>{common("name")}</Th>
      <Th>{t("kind")}</Th>
      <Th>{t("address")}</Th>
      <Th>{t("lastSend")}</Th>
      <ActionsTh />
    </>
  );
  return (
    <Panel title={t("title")} description={t("description")} actions={add}>
      <Loaded query={list}>
        {({ channels }) => (
          <>
            {channels.length === 0 ? (
              <EmptyState icon={BellOff} title={t("empty")} hint={t("emptyHint")} />
            ) : (
              <Table label={t("title")} head={head}>
                {channels.map((channel) => (
                  <ChannelRow key={channel.name} channel={channel} onEdit={() => setEditing({ channel })} />
                ))}
              </Table>
            )}
            {editing && <ChannelDialog {...editing} onSaved={saved} onClose={() => setEditing(undefined)} />}
          </>
        )}
      </Loaded>
      {secretDialog}
    </Panel>
  );
}
