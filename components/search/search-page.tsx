"use client";

import { useQueryClient } from "@tanstack/react-query";
import { Search, SearchX } from "lucide-react";
import { useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { useTranslations } from "use-intl";
import type { SearchResult } from "@/contract/look/search.ts";
import { useRead } from "../data/use-read.ts";
import { useMe } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { MessageTreePanel } from "../message/message-tree.tsx";
import { rememberMatch } from "../message/search-notice.tsx";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { code } from "../ui/code.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded, Skeleton } from "../ui/loaded.tsx";
import { LongName } from "../ui/long-name.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { FoundMessages } from "./found-messages.tsx";

function namesIn({ topics, groups }: SearchResult): { name: string; topic?: string; href: string }[] {
  return [
    ...topics.map((name) => ({ name, href: links.topic(name) })),
    ...groups.map(({ topic, group }) => ({ name: group, topic, href: links.group(topic, group) })),
  ];
}

/** The page of the one thing that the term names in full, if there is just one. */
function onlyMatch(result: SearchResult): string | undefined {
  if (result.certainty === "loose" && result.messages.length > 0) return undefined;
  const exact = [
    ...result.messages.map(({ id }) => links.message(id)),
    ...namesIn(result)
      .filter(({ name }) => name === result.term)
      .map(({ href }) => href),
  ];
  return exact.length === 1 ? exact[0] : undefined;
}

function Nothing({ result: { term, keptForMs, oldestMessageAt, searchFields } }: { result: SearchResult }): ReactNode {
  const t = useTranslations("search");
  const format = useFormat();
  const me = useMe();
  const hint = (
    <>
      {t("exact")}{" "}
      {searchFields.length > 0
        ? t("fieldsSearched", { fields: format.list(searchFields.slice(0, 10)) })
        : t("noFields")}{" "}
      {keptForMs !== null && t("keptFor", { time: format.duration(keptForMs) })}{" "}
      {oldestMessageAt ? t.rich("oldest", { when: () => <Time at={oldestMessageAt} /> }) : t("noneStored")}
    </>
  );
  return (
    <Panel>
      <EmptyState icon={SearchX} title={t.rich("nothing", { term, code })} hint={hint}>
        {oldestMessageAt && me?.seesBodies && (
          <ButtonLink href={links.messages({ text: term, archived: "any" })}>{t("inBodies")}</ButtonLink>
        )}
      </EmptyState>
    </Panel>
  );
}

function Results({ result }: { result: SearchResult }): ReactNode {
  const t = useTranslations();
  const names = namesIn(result);
  // The oldest message with a key is where the others began.
  const first = result.messages.findLast(({ matchedBy }) => matchedBy === "key");
  if (names.length === 0 && result.messages.length === 0) return <Nothing result={result} />;
  return (
    <>
      {result.messages.length > 0 && <FoundMessages result={result} />}
      {first && <MessageTreePanel id={first.id} />}
      {names.length > 0 && (
        <Panel title={t("search.names")}>
          <ul className="divide-y">
            {names.map(({ name, topic, href }) => (
              <li key={href}>
                <Link
                  href={href}
                  className="flex h-10 items-center justify-between gap-3 px-4 -outline-offset-2 hover:bg-subtle/60"
                >
                  <LongName>
                    {topic && <span className="text-muted">{topic} / </span>}
                    {name}
                  </LongName>
                  <Badge>{t(topic ? "common.group" : "common.topic")}</Badge>
                </Link>
              </li>
            ))}
          </ul>
        </Panel>
      )}
    </>
  );
}

export function SearchPage(): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const client = useQueryClient();
  const q = useSearchParams().get("q") ?? "";
  const query = useRead("search", { query: { q } }, { enabled: q.trim() !== "", refreshMs: false });
  const match = query.data && onlyMatch(query.data);
  // An answer kept from an earlier search may no longer be the only one.
  const settled = !query.isFetching;
  useEffect(() => {
    if (!match || !settled) return;
    const [message] = query.data?.messages ?? [];
    if (message && (query.data?.certainty !== "exact" || message.matchedBy === "field"))
      rememberMatch(client, message.id, message.match);
    router.replace(match);
  }, [match, settled, router, client, query.data]);
  return (
    <Page
      title={t("shell.search")}
      description={query.data && t.rich("search.resultsFor", { term: query.data.term, code })}
    >
      {query.data?.indexing && <Notice>{t("search.indexing")}</Notice>}
      {q.trim() === "" ? (
        <Panel>
          <EmptyState icon={Search} title={t("search.prompt")} hint={t("search.promptHint")} />
        </Panel>
      ) : (
        <Loaded query={query}>{(result) => (match ? <Skeleton /> : <Results result={result} />)}</Loaded>
      )}
    </Page>
  );
}
