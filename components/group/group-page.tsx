"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { TroubleNotices } from "../admin/health/troubles.tsx";
import { ConnectionsPanel } from "../amqp/connections-panel.tsx";
import { QueueTab } from "../amqp/queue-tab.tsx";
import { BlockedKeys } from "../configure/blocked-keys.tsx";
import { GroupSettingsForm } from "../configure/group-settings-form.tsx";
import { usePathParams } from "../data/use-path-params.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { AttentionPanel } from "../overview/attention-panel.tsx";
import { Badge, PausedBadge } from "../ui/badge.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Activity } from "./activity.tsx";
import { Consumers } from "./consumers.tsx";
import { Headline } from "./headline.tsx";
import { HoldNotice } from "./hold-notice.tsx";
import { LeaseWarning } from "./lease-warning.tsx";
import { ListLinks } from "./list-links.tsx";
import { PauseButton } from "./pause-button.tsx";

export function GroupPage(): ReactNode {
  const t = useTranslations();
  const params = usePathParams<"topic" | "group">();
  const { topic, group } = params;
  const query = useRead("getGroup", { params });
  const overview = useRead("getOverview", { query: params }).data;
  const figures = overview?.topics[0]?.groups.find(({ name }) => name === group);
  return (
    <Page
      title={group}
      trail={[{ label: topic, href: links.topic(topic) }]}
      badges={
        <>
          {query.data?.queue && <Badge>{t("amqp.queue")}</Badge>}
          {query.data?.paused && <PausedBadge />}
          {query.data?.backfilling && <Badge tone="accent">{t("group.backfilling")}</Badge>}
        </>
      }
      actions={
        query.data && (
          <>
            <ListLinks {...params} />
            <PauseButton group={query.data} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {(settings) => (
          <>
            {overview && <TroubleNotices troubles={overview.troubles} />}
            <HoldNotice group={settings} />
            {overview && <AttentionPanel overview={overview} />}
            <LeaseWarning group={settings} />
            {figures && <Headline {...params} figures={figures} />}
            <Tabs
              label={t("group.sections")}
              tabs={[
                { id: "activity", label: t("group.tabs.activity"), content: <Activity {...params} /> },
                {
                  id: "consumers",
                  label: t("group.tabs.consumers"),
                  content: (
                    <>
                      <ConnectionsPanel topic={topic} queue={group} />
                      <Consumers {...params} />
                    </>
                  ),
                },
                settings.queue && { id: "bindings", label: t("amqp.bindings"), content: <QueueTab {...params} /> },
                { id: "blocked", label: t("group.tabs.blocked"), content: <BlockedKeys {...params} /> },
                { id: "settings", label: t("group.tabs.settings"), content: <GroupSettingsForm {...params} /> },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
