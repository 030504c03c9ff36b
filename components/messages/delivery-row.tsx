import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { ListedDelivery } from "@/contract/look/deliveries.ts";
import { links } from "../links.ts";
import { Badge, StateBadge } from "../ui/badge.tsx";
import { Count, Nothing } from "../ui/count.tsx";
import { Checkbox } from "../ui/field.tsx";
import { GroupLink } from "../ui/group-link.tsx";
import { LastFailure } from "../ui/last-failure.tsx";
import { Link } from "../ui/link.tsx";
import { LongName } from "../ui/long-name.tsx";
import { MessageLink } from "../ui/message-link.tsx";
import { Row, Td } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { Preview } from "./preview.tsx";

interface DeliveryRowProps {
  delivery: ListedDelivery;
  /** Absent for a user who may not act. */
  selection?: { selected: boolean; toggle(): void };
}

export function DeliveryRow({ delivery, selection }: DeliveryRowProps): ReactNode {
  const t = useTranslations();
  const { id, topic, group, state, key } = delivery;
  return (
    <Row selected={selection?.selected}>
      {selection && (
        <Td className="pr-0">
          {group && (
            <Checkbox
              aria-label={t("messages.selectRow", { id, group })}
              checked={selection.selected}
              onChange={selection.toggle}
              className="-m-2 p-2"
            />
          )}
        </Td>
      )}
      <Td>
        <MessageLink id={id} />
      </Td>
      <Td>
        <span className="flex gap-1">
          {state ? <StateBadge state={state} /> : <Badge>{t("messages.noGroup")}</Badge>}
          {delivery.blocked && <Badge tone="warn">{t("messages.blocked")}</Badge>}
          {delivery.archived && <Badge>{t("common.archived")}</Badge>}
        </span>
      </Td>
      <Td className="max-w-64">
        <LongName>
          <GroupLink topic={topic} group={group} />
        </LongName>
      </Td>
      <Td className="max-w-44 truncate font-mono text-xs" title={key ?? undefined}>
        {key ?? <Nothing />}
      </Td>
      <Td grow className="py-1">
        <Link href={links.message(id)} tabIndex={-1} aria-hidden className="block">
          <Preview message={delivery} />
        </Link>
        <LastFailure failure={delivery} past={state === "succeeded"} />
      </Td>
      <Td numeric>
        <Count value={delivery.attempts} />
      </Td>
      <Td className="text-right text-muted">
        <Time at={delivery.publishedAt} />
      </Td>
    </Row>
  );
}
