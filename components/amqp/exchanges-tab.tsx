import { SearchX } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import { useRead } from "../data/use-read.ts";
import { EmptyState } from "../ui/empty-state.tsx";
import { Input } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Panel } from "../ui/panel.tsx";
import { BindingsPanel } from "./bindings-panel.tsx";
import { buildGraph } from "./graph.ts";
import { Picture } from "./picture.tsx";
import { PoliciesPanel } from "./policies-panel.tsx";
import { RouteTester, useRouteTest } from "./route-tester.tsx";

/** A topic's exchanges as a picture, the routing tester that lights a way through it, and its bindings. */
export function ExchangesTab({ topic }: { topic: string }): ReactNode {
  const t = useTranslations("amqp");
  const [{ find }, set] = useQueryStates({ find: parseAsString.withDefault(""), cursor: parseAsString });
  const test = useRouteTest(topic);
  const params = { topic };
  const query = { limit: LIMITS.maxPage, search: find || undefined };
  const exchanges = useRead("listExchanges", { params, query: { limit: LIMITS.maxPage } }).data?.exchanges;
  const bindings = useRead("listBindings", { params, query }, { keepPrevious: true });
  const queues = useRead("listQueues", { params, query }, { keepPrevious: true }).data;
  const search = (
    <Input
      type="search"
      className="w-56"
      aria-label={t("find")}
      placeholder={t("find")}
      value={find}
      onChange={({ target }) => set({ find: target.value, cursor: null })}
    />
  );
  return (
    <>
      <Panel title={t("exchanges")} description={t("exchangesHint")} actions={search}>
        {exchanges && <RouteTester exchanges={exchanges} test={test} />}
        <Loaded query={bindings}>
          {(page) => {
            if (!exchanges || !queues) return null;
            const { nodes, edges, hidden } = buildGraph(
              { exchanges, queues: queues.queues, bindings: page.bindings },
              test.route,
              find,
            );
            if (nodes.length === 0)
              return <EmptyState icon={SearchX} title={t(find ? "nothingFound" : "noBindings")} />;
            return (
              <>
                <Picture topic={topic} nodes={nodes} edges={edges} onChoose={(exchange) => test.set({ exchange })} />
                {(hidden > 0 || page.nextCursor || queues.nextCursor) && (
                  <p className="border-t px-4 py-2 text-muted text-xs">{t("partOnly")}</p>
                )}
              </>
            );
          }}
        </Loaded>
      </Panel>
      <BindingsPanel topic={topic} search={find} />
      <PoliciesPanel topic={topic} />
    </>
  );
}
