"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { TroubleNotices } from "../admin/health/troubles.tsx";
import { ConnectionsPanel } from "../amqp/connections-panel.tsx";
import { ExchangesTab } from "../amqp/exchanges-tab.tsx";
import { useUsesAmqp } from "../amqp/use-amqp.ts";
import { CreateGroupButton } from "../configure/create-group-button.tsx";
import { PublishForm } from "../configure/publish-form.tsx";
import { RoutingTester } from "../configure/routing-tester.tsx";
import { StreamBrowser } from "../configure/stream-browser.tsx";
import { TopicSettingsForm } from "../configure/topic-settings-form.tsx";
import { usePathParams } from "../data/use-path-params.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { AttentionPanel } from "../overview/attention-panel.tsx";
import { tableOf, useFigureView } from "../overview/figure-view.ts";
import { FiguresTable } from "../overview/figures-table.tsx";
import { SchedulesPanel } from "../schedules/schedules-panel.tsx";
import { Badge } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Loaded, Skeleton } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Activity } from "./activity.tsx";
import { Headline } from "./headline.tsx";
import { ListLinks } from "./list-links.tsx";
import { UnreadTopic } from "./unread-topic.tsx";

export function TopicPage(): ReactNode {
  const t = useTranslations();
  const can = useCan();
  const params = usePathParams<"topic">();
  const { topic } = params;
  const query = useRead("getTopic", { params }, { refreshMs: 15_000 });
  const { data: overview, isLoading } = useRead("getOverview", { query: params });
  const usesAmqp = useUsesAmqp(topic);
  const figures = overview?.topics[0];
  const owner = query.data?.owner;
  const unrouted = (
    <ButtonLink size="sm" href={links.messages({ topic, unrouted: true })}>
      {t("group.unrouted")}
    </ButtonLink>
  );
  const [view] = useFigureView();
  const table = figures && tableOf(figures, view);
  const unread = figures?.groups.length === 0;
  const activity = unread ? (
    <UnreadTopic topic={topic} />
  ) : (
    <>
      {table && <FiguresTable title={t("group.groups")} table={table} />}
      <Activity topic={topic} />
    </>
  );
  return (
    <Page
      title={topic}
      badges={<Badge>{t(query.data?.stream ? "group.stream" : "common.topic")}</Badge>}
      description={[query.data?.description, owner && t("group.owner", { owner })].filter(Boolean).join(" · ")}
      actions={
        query.data && (
          <>
            <ListLinks {...params} />
            <CreateGroupButton topic={topic} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ stream }) => (
          <>
            {overview && <TroubleNotices troubles={overview.troubles} />}
            {overview && <AttentionPanel overview={overview} />}
            {figures && !unread && <Headline topic={topic} figures={figures} />}
            <SchedulesPanel topic={topic} />
            <Tabs
              label={t("group.sections")}
              tabs={[
                // A stream that no group reads has nothing to show but its partitions.
                !(stream && unread) && {
                  id: "activity",
                  label: t("group.tabs.activity"),
                  content: isLoading ? <Skeleton /> : activity,
                },
                stream && { id: "stream", label: t("group.tabs.stream"), content: <StreamBrowser topic={topic} /> },
                usesAmqp && { id: "exchanges", label: t("amqp.exchanges"), content: <ExchangesTab topic={topic} /> },
                usesAmqp && {
                  id: "connections",
                  label: t("amqp.connections.title"),
                  content: <ConnectionsPanel topic={topic} />,
                },
                can("publish", topic) && {
                  id: "publish",
                  label: t("group.tabs.publish"),
                  content: <PublishForm topic={topic} />,
                },
                {
                  id: "routing",
                  label: t("group.tabs.routing"),
                  content: (
                    <>
                      <RoutingTester topic={topic} />
                      <div>{unrouted}</div>
                    </>
                  ),
                },
                { id: "settings", label: t("group.tabs.settings"), content: <TopicSettingsForm topic={topic} /> },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
