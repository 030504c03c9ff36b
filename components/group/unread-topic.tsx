import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { DeliveryList } from "../messages/delivery-list.tsx";
import { Notice } from "../ui/notice.tsx";
import { usePaging } from "../ui/pager.tsx";

/** A topic with no group has no deliveries to count, so its messages stand in for the figures. */
export function UnreadTopic({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("group");
  const paging = usePaging();
  return (
    <>
      <Notice>{t("noGroups")}</Notice>
      <DeliveryList filter={{ topic, unrouted: "true" }} paging={paging} />
    </>
  );
}
