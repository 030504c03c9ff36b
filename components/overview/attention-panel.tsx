import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Overview } from "@/contract/look/figures.ts";
import { useFormat } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Panel } from "../ui/panel.tsx";
import { AttentionItem } from "./attention-item.tsx";

const SHOWN_AT_FIRST = 4;

export function AttentionPanel({
  overview: { attention, moreAttention },
  titled,
}: {
  overview: Overview;
  titled?: boolean;
}): ReactNode {
  const t = useTranslations("overview");
  const format = useFormat();
  const [all, setAll] = useState(false);
  if (attention.length === 0) return null;
  const shown = all ? attention : attention.slice(0, SHOWN_AT_FIRST);
  return (
    <Panel
      title={
        titled && (
          <>
            {t("attention")} <Badge>{format.count(attention.length + moreAttention)}</Badge>
          </>
        )
      }
    >
      <ul className="divide-y">
        {shown.map((item, index) => (
          <AttentionItem
            key={`${item.kind}/${item.topic}/${item.group}`}
            item={item}
            withTraits={index < SHOWN_AT_FIRST}
          />
        ))}
      </ul>
      {shown.length < attention.length && (
        <div className="border-t px-2 py-1.5">
          <Button variant="ghost" size="sm" onClick={() => setAll(true)}>
            {t(moreAttention > 0 ? "showFirst" : "showAll", { count: attention.length })}
          </Button>
        </div>
      )}
      {all && moreAttention > 0 && (
        <p className="border-t px-4 py-2 text-muted">{t("moreAttention", { count: moreAttention })}</p>
      )}
    </Panel>
  );
}
