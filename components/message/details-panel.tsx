import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TracedMessage } from "@/contract/look/deliveries.ts";
import { useExchangeName } from "../amqp/exchange-name.ts";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Code } from "../ui/code.tsx";
import { Fact, Facts } from "../ui/facts.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { OthersLikeThis } from "./others-like-this.tsx";

export function DetailsPanel({ message }: { message: TracedMessage }): ReactNode {
  const t = useTranslations();
  const format = useFormat();
  const exchangeName = useExchangeName();
  const { topic, key, exchange, deliverAt, ttlMs, partition, offset } = message;
  const headers = Object.entries(message.headers ?? {});
  const { headersBase64: _, ...properties } = message.properties ?? {};
  const searchable = (field: string, value: string | undefined, shown: ReactNode = value): ReactNode =>
    value === undefined ? null : (
      <OthersLikeThis topic={topic} field={field} value={value}>
        {shown}
      </OthersLikeThis>
    );
  return (
    <>
      <Panel title={t("message.details")} padded>
        <Facts>
          <Fact label={t("common.topic")}>
            <Link href={links.topic(topic)} className="link">
              {topic}
            </Link>
          </Fact>
          <Fact label={t("messages.published")}>
            <Time at={message.publishedAt} milliseconds />
          </Fact>
          <Fact label={t("common.key")}>
            {key ? (
              <Link
                href={links.messages({ key, archived: "any" })}
                title={t("message.othersLikeThis", { field: "key", value: key })}
                className="link"
              >
                <Code>{key}</Code>
              </Link>
            ) : null}
          </Fact>
          <Fact label={t("message.fields.exchange")}>{exchange === undefined ? null : exchangeName(exchange)}</Fact>
          {(["routingKey", "orderKey", "fairKey", "dedupKey"] as const).map((field) => (
            <Fact key={field} label={t(`message.fields.${field}`)}>
              {searchable(field, message[field], <Code>{message[field]}</Code>)}
            </Fact>
          ))}
          <Fact label={t("message.fields.contentType")}>{searchable("contentType", message.contentType)}</Fact>
          <Fact label={t("message.fields.priority")}>{message.priority}</Fact>
          <Fact label={t("message.fields.onlyGroups")}>{message.onlyGroups?.join(", ")}</Fact>
          <Fact label={t("message.fields.deliverAt")}>{deliverAt && <Time at={deliverAt} />}</Fact>
          <Fact label={t("message.fields.ttl")}>{ttlMs && format.duration(ttlMs)}</Fact>
          <Fact label={t("message.fields.maxRetries")}>{message.maxRetries}</Fact>
          <Fact label={t("message.fields.stream")}>
            {offset && t("message.fields.place", { partition: String(partition), offset })}
          </Fact>
        </Facts>
      </Panel>
      {headers.length > 0 && (
        <Panel title={t("message.headers")} padded>
          <div className="whitespace-pre-wrap font-mono text-xs">
            <Facts>
              {headers.map(([name, value]) => (
                <Fact key={name} label={name}>
                  {searchable(`headers.${name}`, value)}
                </Fact>
              ))}
            </Facts>
          </div>
        </Panel>
      )}
      {Object.keys(properties).length > 0 && (
        <Panel title={t("message.properties")} padded>
          <div className="font-mono text-xs">
            <Facts>
              {Object.entries(properties).map(([name, value]) => (
                <Fact key={name} label={name}>
                  {value}
                </Fact>
              ))}
            </Facts>
          </div>
        </Panel>
      )}
    </>
  );
}
