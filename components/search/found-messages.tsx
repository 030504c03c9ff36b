import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { SearchResult } from "@/contract/look/search.ts";
import { STATES } from "@/contract/states.ts";
import { useSeesBodies } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { Preview } from "../messages/preview.tsx";
import { Badge, STATE_LOOKS } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { code } from "../ui/code.tsx";
import { Nothing } from "../ui/count.tsx";
import { GroupLink } from "../ui/group-link.tsx";
import { LongName } from "../ui/long-name.tsx";
import { MessageLink } from "../ui/message-link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Row, Table, Td, Th } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

export function FoundMessages({ result: { messages, more: next } }: { result: SearchResult }): ReactNode {
  const t = useTranslations();
  const seesBodies = useSeesBodies();
  const head = (
    [
      "messages.id",
      "common.key",
      "search.matched",
      "common.topic",
      "search.deliveries",
      "message.body",
      "messages.published",
    ] as const
  )
    .filter((key) => seesBodies || key !== "message.body")
    .map((key) => <Th key={key}>{t(key)}</Th>);
  const rest = next?.field ? { field: next.field, equals: next.term } : { key: next?.term };
  const more = next && (
    <ButtonLink size="sm" href={links.messages({ ...rest, archived: "any" })}>
      {t("search.more")}
    </ButtonLink>
  );
  return (
    <Panel title={t("shell.messages")} actions={more}>
      <Table label={t("shell.messages")} head={head}>
        {messages.map((message) => (
          <Row key={message.id}>
            <Td>
              <MessageLink id={message.id} />
            </Td>
            <Td className="max-w-44 truncate font-mono text-xs" title={message.key ?? undefined}>
              {message.key ?? <Nothing />}
            </Td>
            <Td className="max-w-80 truncate text-muted [&>code]:whitespace-pre">
              {t.rich(`search.by.${message.matchedBy}`, {
                field: message.match.field ?? "",
                term: message.match.term,
                code,
              })}
            </Td>
            <Td className="max-w-56">
              <LongName>
                <GroupLink topic={message.topic} group={null} />
              </LongName>
            </Td>
            <Td>
              <span className="flex gap-1">
                {message.deliveries.length === 0 && <Badge>{t("messages.noGroup")}</Badge>}
                {STATES.map((state) => {
                  const groups = message.deliveries
                    .filter((delivery) => delivery.state === state)
                    .map(({ group }) => group);
                  return (
                    groups.length > 0 && (
                      <Badge key={state} {...STATE_LOOKS[state]} title={groups.join(", ")}>
                        {t(`common.states.${state}`)}
                        {groups.length > 1 && ` × ${groups.length}`}
                      </Badge>
                    )
                  );
                })}
              </span>
            </Td>
            {seesBodies && (
              <Td grow>
                <Preview message={message} />
              </Td>
            )}
            <Td className="text-muted">
              <Time at={message.publishedAt} />
            </Td>
          </Row>
        ))}
      </Table>
    </Panel>
  );
}
