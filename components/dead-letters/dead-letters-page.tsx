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
import { QueuesPanel } from "./queues-panel.tsx";

const CAUSES_WITH_TRAITS = 5;
/** A queue takes more room and more reading than a cause, so a page has fewer. */
const QUEUES_PER_CAUSE = 0.4;
const QUEUES_REFRESH_MS = 5000;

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
  const forwarded = useRead(
    "listDeadLetterQueues",
    { query: { ...scope, limit: Math.ceil(view.limit * QUEUES_PER_CAUSE) } },
    { refreshMs: QUEUES_REFRESH_MS },
  );
  const queues = forwarded.data?.queues ?? [];
  const more = !!query.data?.nextCursor || !!forwarded.data?.more;
  const nothing = (
    <Loaded query={forwarded}>
      {() => <EmptyState icon={CircleCheck} title={t("deadLetters.empty")} hint={t("deadLetters.emptyHint")} />}
    </Loaded>
  );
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
                {t(queues.length > 0 ? "deadLetters.redriveAllCauses" : "deadLetters.redriveAll")}
              </Button>
            )}
          </>
        )
      }
    >
      <div className="flex flex-wrap items-center gap-2">
        <ScopeSelects topic={view.topic} group={view.group} onChange={setView} />
        {causes.length > 0 && queues.length === 0 && !more && (
          <span className="ml-auto text-muted">
            {t("deadLetters.summary", { causes: causes.length, dead: causes.reduce((sum, { dead }) => sum + dead, 0) })}
          </span>
        )}
      </div>
      {(queues.length === 0 || query.data?.errors.length !== 0) && (
        <Panel>
          <Loaded query={query}>
            {() =>
              causes.length === 0 ? (
                nothing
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
      )}
      {queues.length > 0 && <QueuesPanel queues={queues} group={scope.group} onPropose={setProposal} />}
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
