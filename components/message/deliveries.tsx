import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TracedDelivery, TracedMessage } from "@/contract/look/deliveries.ts";
import { links } from "../links.ts";
import { Badge, StateBadge } from "../ui/badge.tsx";
import { Fact, Facts } from "../ui/facts.tsx";
import { Link } from "../ui/link.tsx";
import { Notice } from "../ui/notice.tsx";
import { Panel } from "../ui/panel.tsx";
import { DeliveryActions } from "./delivery-actions.tsx";
import { Outputs } from "./outputs.tsx";
import { Timeline } from "./timeline.tsx";
import { WhyWaiting } from "./why-waiting.tsx";

/** By its history, which only grows, so that a panel keeps its place when it is redriven. */
const hadTrouble = ({ history }: TracedDelivery): number =>
  Number(history.some(({ event }) => event === "failed" || event === "lease_expired" || event === "dead"));

/** What becomes of a message that has no delivery. If an exchange routed it, a stream queue is what keeps it. */
function fateOf(message: TracedMessage): "noDeliveries" | "inStream" | "awaitsFirstGroup" | "unrouted" {
  if (message.notReached.some(({ reason }) => reason === "removed")) return "noDeliveries";
  if ((message.offset ?? message.exchange) !== undefined) return "inStream";
  return message.awaitsFirstGroup ? "awaitsFirstGroup" : "unrouted";
}

/** A timeline for each group, those with trouble first, and then the groups that the message did not reach. */
export function Deliveries({ message }: { message: TracedMessage }): ReactNode {
  const t = useTranslations();
  const { topic, deliveries, notReached } = message;
  const fate = fateOf(message);
  const groupLink = (group: string): ReactNode => (
    <Link href={links.group(topic, group)} className="quiet-link">
      {group}
    </Link>
  );
  return (
    <>
      {deliveries.length === 0 && (
        <Notice tone={fate === "unrouted" || fate === "noDeliveries" ? "warn" : undefined}>
          {t(`message.${fate}`)}
        </Notice>
      )}
      {deliveries
        .toSorted((a, b) => hadTrouble(b) - hadTrouble(a))
        .map((delivery) => (
          <Panel
            key={delivery.group}
            padded
            title={
              <>
                {groupLink(delivery.group)} <StateBadge state={delivery.state} />{" "}
                {delivery.archived && <Badge>{t("common.archived")}</Badge>}
              </>
            }
            actions={<DeliveryActions message={message} delivery={delivery} />}
          >
            <WhyWaiting delivery={delivery} />
            <Timeline delivery={delivery} />
            <Outputs delivery={delivery} />
          </Panel>
        ))}
      {notReached.length > 0 && (
        <Panel title={t("message.notReached")} padded>
          <Facts>
            {notReached.map(({ group, reason }) => (
              <Fact key={group} label={groupLink(group)}>
                {t(`message.missed.${reason}`)}
              </Fact>
            ))}
          </Facts>
        </Panel>
      )}
    </>
  );
}
