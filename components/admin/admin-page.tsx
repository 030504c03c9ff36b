"use client";

import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Tokens } from "./access/tokens.tsx";
import { Users } from "./access/users.tsx";
import { Channels } from "./alerts/channels.tsx";
import { Incidents } from "./alerts/incidents.tsx";
import { Notices } from "./alerts/notices.tsx";
import { Rules } from "./alerts/rules.tsx";
import { AuditLog } from "./audit-log.tsx";
import { ErasureTab } from "./erasure/erasure-tab.tsx";
import { HealthReport } from "./health/health-report.tsx";

export function AdminPage(): ReactNode {
  const t = useTranslations("admin");
  const erasure = useTranslations("erasure");
  return (
    <Page title={t("title")}>
      <Loaded query={useRead("getMe", {}, { refreshMs: false })}>
        {(me) => {
          if (!me.rights.includes("admin")) {
            return (
              <>
                <Incidents />
                <Notice>{t("onlyAdmins")}</Notice>
              </>
            );
          }
          const everywhere = me.topics === null;
          const alerts = (
            <>
              <Incidents />
              {everywhere && <Channels />}
              {everywhere && <Rules />}
            </>
          );
          return (
            <Tabs
              label={t("title")}
              tabs={[
                { id: "alerts", label: t("tabs.alerts"), content: alerts },
                everywhere && { id: "notices", label: t("tabs.notices"), content: <Notices /> },
                { id: "users", label: t("tabs.users"), content: <Users me={me} /> },
                { id: "tokens", label: t("tabs.tokens"), content: <Tokens me={me} /> },
                { id: "audit", label: t("tabs.audit"), content: <AuditLog /> },
                everywhere && { id: "erasure", label: erasure("tab"), content: <ErasureTab /> },
                everywhere && { id: "health", label: t("tabs.health"), content: <HealthReport /> },
              ]}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}
