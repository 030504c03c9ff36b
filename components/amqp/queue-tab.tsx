import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { useRead } from "../data/use-read.ts";
import { Fact, Facts } from "../ui/facts.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Panel } from "../ui/panel.tsx";
import { ArgumentList } from "./argument-list.tsx";
import { BindingsPanel } from "./bindings-panel.tsx";
import { useExchangeName } from "./exchange-name.ts";

/** A group that was declared as a queue: how it was declared, and what is routed to it. */
export function QueueTab({ topic, group }: { topic: string; group: string }): ReactNode {
  const t = useTranslations("amqp");
  const nameOf = useExchangeName();
  const query = useRead("getQueue", { params: { topic, name: group } }, { refreshMs: 15_000 });
  return (
    <>
      <Panel title={t("declared")} padded>
        <Loaded query={query}>
          {({ type, exclusive, autoDelete, arguments: table, policy, deadLetter }) => (
            <Facts>
              <Fact label={t("queueType")}>{type}</Fact>
              <Fact label={t("lifetime")}>
                {(exclusive || autoDelete) && t(exclusive ? "exclusive" : "autoDelete")}
              </Fact>
              <Fact label={t("arguments")}>{Object.keys(table).length > 0 && <ArgumentList table={table} />}</Fact>
              <Fact label={t("policy")}>{policy}</Fact>
              <Fact label={t("deadLetterExchange")}>
                {deadLetter && [nameOf(deadLetter.exchange), deadLetter.routingKey].filter(Boolean).join(" → ")}
              </Fact>
            </Facts>
          )}
        </Loaded>
      </Panel>
      <BindingsPanel topic={topic} queue={group} />
    </>
  );
}
