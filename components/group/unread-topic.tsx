import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { DeliveryList } from "../messages/delivery-list.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Notice } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";

/** A topic with no group has no deliveries to count, so its messages stand in for the figures. */
export function UnreadTopic({ topic }: { topic: string }): ReactNode {
  const t = useTranslations();
  const paging = usePaging();
  return (
    <>
      <Notice>{t("group.noGroups")}</Notice>
      <DeliveryList
        filter={{ topic, unrouted: "true" }}
        paging={paging}
        empty={<EmptyState icon={Inbox} title={t("messages.empty")} hint={t("messages.emptyHint")} />}
      />
    </>
  );
}
