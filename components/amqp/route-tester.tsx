import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Exchange } from "@/contract/amqp.ts";
import { useRead } from "../data/use-read.ts";
import { useFormat } from "../text/format.ts";
import { FailureNotice } from "../ui/failure.tsx";
import { Field, Input, Select, Textarea } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { readArgumentLines } from "./argument-lines.ts";
import { useExchangeName } from "./exchange-name.ts";
import type { TestedRoute } from "./graph.ts";
import { matchTypeOf } from "./match-type.ts";

const MOST_NAMED = 8;
const text = parseAsString.withDefault("");
const TEST = { exchange: parseAsString, routingKey: text, headers: text };

export interface RouteTest {
  /** No exchange is chosen while it is null. */
  input: { exchange: string | null; routingKey: string; headers: string };
  set(change: Partial<RouteTest["input"]>): void;
  route: TestedRoute | undefined;
  badLine: string | undefined;
  error: Error | null;
}

/** The message that is being tried, kept in the URL, and the way that it would take. */
export function useRouteTest(topic: string): RouteTest {
  const [input, set] = useQueryStates(TEST);
  const { exchange, routingKey } = input;
  const { table, badLine } = readArgumentLines(input.headers);
  const query = { exchange: exchange ?? "", routingKey, headers: JSON.stringify(table) };
  const enabled = exchange !== null && badLine === undefined;
  const { data, error } = useRead("testRouting", { params: { topic }, query }, { enabled, keepPrevious: true });
  const queues = [
    ...(data?.groups ?? []).flatMap(({ group, reached }) => (reached ? group : [])),
    ...(data?.streams ?? []),
  ];
  const route =
    enabled && data && !error
      ? { exchange, queues, bindings: data.bindings ?? [], alternates: data.alternates ?? [] }
      : undefined;
  return { input, set, route, badLine, error: enabled ? error : null };
}

function Outcome({ exchange, queues }: TestedRoute): ReactNode {
  const t = useTranslations("amqp.test");
  const format = useFormat();
  const more = queues.length > MOST_NAMED ? [t("more", { count: queues.length - MOST_NAMED })] : [];
  if (queues.length === 0) return <Notice tone="warn">{t(exchange === "glassmq" ? "kept" : "dropped")}</Notice>;
  return (
    <Notice tone="good">
      {t("reaches", { count: queues.length, names: format.list([...queues.slice(0, MOST_NAMED), ...more]) })}
    </Notice>
  );
}

export function RouteTester({ exchanges, test }: { exchanges: readonly Exchange[]; test: RouteTest }): ReactNode {
  const t = useTranslations("amqp");
  const nameOf = useExchangeName();
  const { input, set, route, badLine, error } = test;
  const readsHeaders = exchanges.some((exchange) => exchange.bindings > 0 && matchTypeOf(exchange) === "headers");
  return (
    <div className="flex flex-col gap-3 border-b p-4">
      <div className="grid items-start gap-3 sm:grid-cols-3">
        <Field label={t("test.exchange")}>
          <Select
            value={JSON.stringify(input.exchange)}
            onChange={({ target }) => set({ exchange: JSON.parse(target.value) })}
          >
            <option value="null">{t("test.choose")}</option>
            {exchanges.map(({ name }) => (
              <option key={name} value={JSON.stringify(name)}>
                {nameOf(name)}
              </option>
            ))}
          </Select>
        </Field>
        <Field label={t("routingKey")}>
          <Input
            className="font-mono"
            value={input.routingKey}
            onChange={({ target }) => set({ routingKey: target.value })}
          />
        </Field>
        {(readsHeaders || input.headers) && (
          <Field label={t("test.headers")} hint={t("linesHint")} error={badLine && t("badLine", { line: badLine })}>
            <Textarea
              rows={2}
              className="font-mono"
              value={input.headers}
              onChange={({ target }) => set({ headers: target.value })}
            />
          </Field>
        )}
      </div>
      <div role="status" className="empty:hidden">
        {route && <Outcome {...route} />}
      </div>
      <FailureNotice error={error} />
    </div>
  );
}
