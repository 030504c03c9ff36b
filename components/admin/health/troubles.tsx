import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Trouble } from "@/contract/health.ts";
import { useFormat } from "../../text/format.ts";
import { code } from "../../ui/code.tsx";
import { Notice } from "../../ui/notice.tsx";
import type { Tone } from "../../ui/tone.ts";

/** Limits that someone set, at work. The other reasons are faults. */
const EXPECTED: readonly Trouble["reason"][] = ["group_full", "rate_limited", "shutting_down"];

type Shown = Trouble & { nodes?: string[] };

function TroubleNotice({ trouble, over }: { trouble: Shown; over: boolean }): ReactNode {
  const t = useTranslations("admin.health.troubles");
  const format = useFormat();
  const { reason, topic, detail, count, firstAt, lastAt, nodes } = trouble;
  const tone: Tone = over ? "neutral" : EXPECTED.includes(reason) ? "warn" : "bad";
  const times = t("times", { count, first: format.time(firstAt), last: format.time(lastAt) });
  return (
    <Notice tone={tone}>
      <p>
        <span className="font-medium">
          {t.rich(`reasons.${reason}`, { about: topic === null ? "all" : "one", topic: topic ?? "", code })}
        </span>{" "}
        {times}
      </p>
      <p className="text-muted text-xs">
        <span lang="en">{detail}</span> {nodes && t("nodes", { nodes: format.list(nodes) })}
      </p>
    </Notice>
  );
}

/** Why nodes have refused work. It shows nothing if they have not. */
export function TroubleNotices({ troubles, over = false }: { troubles: Shown[]; over?: boolean }): ReactNode {
  if (troubles.length === 0) return null;
  return (
    <div className="flex flex-col gap-2">
      {troubles.map((trouble) => (
        <TroubleNotice
          key={[trouble.reason, trouble.topic, trouble.detail, trouble.firstAt].join()}
          trouble={trouble}
          over={over}
        />
      ))}
    </div>
  );
}
