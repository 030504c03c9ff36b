"use client";

import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { isFinished } from "@/contract/states.ts";
import { ApiError } from "../data/api-error.ts";
import { usePathParams } from "../data/use-path-params.ts";
import { REFRESH_MS, useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { EmptyState } from "../ui/empty-state.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { messageLink } from "../ui/message-link.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { BodyPanel } from "./body-panel.tsx";
import { Deliveries } from "./deliveries.tsx";
import { DetailsPanel } from "./details-panel.tsx";
import { MessageTreePanel } from "./message-tree.tsx";
import { SearchNotice } from "./search-notice.tsx";

/** A larger body is fetched on demand, and not again with each refresh. */
const INLINE_BODY_BYTES = 64 * 1024;

export function MessagePage(): ReactNode {
  const t = useTranslations();
  const { id } = usePathParams<"id">();
  const query = useRead(
    "getMessage",
    { params: { id }, query: { maxBodyBytes: INLINE_BODY_BYTES } },
    { refreshMs: (message) => (message?.deliveries.some(({ state }) => !isFinished(state)) ? 1000 : REFRESH_MS) },
  );
  const missing = query.error instanceof ApiError && query.error.problem.status === 404;
  return (
    <Page
      title={id}
      trail={[{ label: t("shell.messages"), href: links.messages() }]}
      badges={<CopyButton text={id} label={t("message.copyId")} />}
    >
      <SearchNotice key={id} id={id} />
      {missing ? (
        <EmptyState icon={SearchX} title={t("message.missing", { id })} hint={t("message.missingHint")} />
      ) : (
        <Loaded query={query}>
          {(message) => (
            <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[3fr_2fr]">
              <div className="flex min-w-0 flex-col gap-4">
                {(message.origin ? [message.origin, ...message.copies] : message.copies).map((relative) => (
                  <Notice key={relative.id} tone="accent">
                    {t.rich(
                      `message.${relative === message.origin ? "origin" : "copies"}.${relative.died ? "died" : relative.kind}`,
                      {
                        id: relative.id,
                        topic: relative.topic,
                        link: messageLink(relative.id),
                      },
                    )}
                  </Notice>
                ))}
                <MessageTreePanel id={id} marked />
                <Deliveries message={message} />
              </div>
              <div className="flex min-w-0 flex-col gap-4">
                <BodyPanel key={id} message={message} />
                <DetailsPanel message={message} />
              </div>
            </div>
          )}
        </Loaded>
      )}
    </Page>
  );
}
