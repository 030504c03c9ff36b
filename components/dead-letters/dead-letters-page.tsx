"use client";

import { CircleCheck } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsInteger, parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { LIMITS } from "@/contract/limits.ts";
import type { ErrorGroup } from "@/contract/look/errors.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { ExportMenu } from "../messages/export-menu.tsx";
import { ACTION_ICONS } from "../operations/actions.ts";
import { OperationDialog, type Proposal } from "../operations/operation-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Panel } from "../ui/panel.tsx";
import { ScopeSelects } from "../ui/scope-selects.tsx";
import { CauseRow } from "./cause-row.tsx";
import { NoteDialog } from "./note-dialog.tsx";

const CAUSES_WITH_TRAITS = 5;

const PARSERS = { topic: parseAsString, group: parseAsString, limit: parseAsInteger.withDefault(LIMITS.defaultPage) };

export function DeadLettersPage(): ReactNode {
  const t = useTranslations();
  const router = useRouter();
  const can = useCan();
  const [view, setView] = useQueryStates(PARSERS, { history: "push" });
  const [proposal, setProposal] = useState<Proposal | null>(null);
  const [noted, setNoted] = useState<ErrorGroup | null>(null);
  const scope = { topic: view.topic || undefined, group: view.group || undefined };
  const filter = { ...scope, state: "dead" } as const;
  const query = useRead("listErrors", { query: { ...scope, dead: true, limit: view.limit } });
  const causes = query.data?.errors ?? [];
  const more = !!query.data?.nextCursor;
  return (
    <Page
      title={t("shell.deadLetters")}
      description={t("deadLetters.description")}
      actions={
        causes.length > 0 && (
          <>
            <ExportMenu filter={filter} />
            {scope.topic && can("operate", scope.topic) && (
              <Button icon={ACTION_ICONS.redrive} onClick={() => setProposal({ action: "redrive", filter })}>
                {t("deadLetters.redriveAll")}
              </Button>
            )}
          </>
        )
      }
    >
      <div className="flex flex-wrap items-center gap-2">
        <ScopeSelects topic={view.topic} group={view.group} onChange={setView} />
        {causes.length > 0 && !more && (
          <span className="ml-auto text-muted">
            {t("deadLetters.summary", { causes: causes.length, dead: causes.reduce((sum, { dead }) => sum + dead, 0) })}
          </span>
        )}
      </div>
      <Panel>
        <Loaded query={query}>
          {() =>
            causes.length === 0 ? (
              <EmptyState icon={CircleCheck} title={t("deadLetters.empty")} hint={t("deadLetters.emptyHint")} />
            ) : (
              <ul aria-label={t("group.failures")} className="divide-y">
                {causes.map((cause, index) => (
                  <CauseRow
                    key={`${cause.topic}/${cause.fingerprint}`}
                    cause={cause}
                    group={scope.group}
                    withTraits={index < CAUSES_WITH_TRAITS}
                    onPropose={setProposal}
                    onNote={() => setNoted(cause)}
                  />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Panel>
      {more && view.limit < LIMITS.maxPage && (
        <Button
          className="self-center"
          onClick={() => setView({ limit: Math.min(LIMITS.maxPage, view.limit * 2) }, { history: "replace" })}
        >
          {t("common.loadMore")}
        </Button>
      )}
      {proposal && (
        <OperationDialog
          proposal={proposal}
          onClose={() => setProposal(null)}
          onStarted={({ id }) => router.push(links.operation(id))}
        />
      )}
      {noted && <NoteDialog cause={noted} onClose={() => setNoted(null)} />}
    </Page>
  );
}
