import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TracedDelivery, Waiting } from "@/contract/look/deliveries.ts";
import { code } from "../ui/code.tsx";
import { messageLink } from "../ui/message-link.tsx";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";

const relative = (at: string) => (): ReactNode => <Time at={at} relative />;

function Reason({ waiting }: { waiting: Waiting }): ReactNode {
  const t = useTranslations("message.waiting");
  switch (waiting.reason) {
    case "not_due":
      return t.rich("not_due", { when: () => <Time at={waiting.until} />, relative: relative(waiting.until) });
    case "order_key": {
      const { orderKey, headId } = waiting;
      return headId
        ? t.rich("order_key", { orderKey, code, head: headId, link: messageLink(headId) })
        : t.rich("order_key_alone", { orderKey, code });
    }
    case "no_consumer":
      return waiting.lastSeenAt ? t.rich("no_consumer", { when: relative(waiting.lastSeenAt) }) : t("never_pulled");
    case "max_in_flight":
      return t("max_in_flight", { count: waiting.maxInFlight });
    case "rate_limit":
      return t("rate_limit", { rate: String(waiting.ratePerSecond) });
    case "in_line":
      return t("in_line", { count: waiting.pending });
    default:
      return t(waiting.reason);
  }
}

/** One sentence on why an unfinished delivery is where it is. */
export function WhyWaiting({
  delivery: { waiting, expiresAt, leaseExpiresAt },
}: {
  delivery: TracedDelivery;
}): ReactNode {
  const t = useTranslations("message");
  if (!waiting)
    return leaseExpiresAt && <Notice tone="accent">{t.rich("leaseEnds", { when: relative(leaseExpiresAt) })}</Notice>;
  return (
    <Notice tone={waiting.reason === "paused" || waiting.reason === "no_consumer" ? "warn" : "neutral"}>
      <Reason waiting={waiting} /> {expiresAt && t.rich("expires", { when: relative(expiresAt) })}
    </Notice>
  );
}
