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
      const { orderKey, headId, headState } = waiting;
      return headId
        ? t.rich(headState === "dead" ? "order_key_dead" : "order_key", {
            orderKey,
            code,
            head: headId,
            link: messageLink(headId),
          })
        : t.rich("order_key_alone", { orderKey, code });
    }
    case "no_consumer":
      return waiting.lastSeenAt ? t.rich("no_consumer", { when: relative(waiting.lastSeenAt) }) : t("never_pulled");
    case "max_in_flight":
      return t("max_in_flight", { count: waiting.maxInFlight });
    case "max_in_flight_per_fair_key":
      return t.rich(waiting.reason, { fairKey: waiting.fairKey, count: waiting.maxInFlight, code });
    case "breaker":
      return t.rich("breaker", { when: relative(waiting.since) });
    case "consumer_pause":
      return t.rich("consumer_pause", { when: () => <Time at={waiting.until} /> });
    case "priority":
      return t("priority", { count: waiting.higher });
    case "fair_key":
      return t("fair_key", { count: waiting.otherKeys });
    case "rate_limit":
      return t("rate_limit", { rate: String(waiting.ratePerSecond) });
    case "in_line":
      return t("in_line", { count: waiting.pending });
    default:
      return t(waiting.reason);
  }
}

export function WaitingReasons({ reasons }: { reasons: Waiting[] }): ReactNode {
  return reasons.map((waiting) => (
    <span key={waiting.reason} className="block">
      <Reason waiting={waiting} />
    </span>
  ));
}

/** These do not pass by themselves. */
function needsSomeone(waiting: Waiting): boolean {
  return waiting.reason === "order_key"
    ? waiting.headState === "dead"
    : ["paused", "breaker", "no_consumer"].includes(waiting.reason);
}

/** A sentence for each reason why an unfinished delivery is where it is. */
export function WhyWaiting({
  delivery: { waitingReasons, expiresAt, leaseExpiresAt },
}: {
  delivery: TracedDelivery;
}): ReactNode {
  const t = useTranslations("message");
  if (waitingReasons.length === 0)
    return leaseExpiresAt && <Notice tone="accent">{t.rich("leaseEnds", { when: relative(leaseExpiresAt) })}</Notice>;
  return (
    <Notice tone={waitingReasons.some(needsSomeone) ? "warn" : "neutral"}>
      <WaitingReasons reasons={waitingReasons} />
      {expiresAt && t.rich("expires", { when: relative(expiresAt) })}
    </Notice>
  );
}
