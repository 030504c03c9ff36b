import clsx from "clsx";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { TreeMessage } from "@/contract/look/tree.ts";
import { useRead } from "../data/use-read.ts";
import { links } from "../links.ts";
import { useFormat } from "../text/format.ts";
import { Badge, StateBadge } from "../ui/badge.tsx";
import { Code } from "../ui/code.tsx";
import { LastFailure } from "../ui/last-failure.tsx";
import { Link } from "../ui/link.tsx";
import { Panel } from "../ui/panel.tsx";
import { Time } from "../ui/time.tsx";
import { WaitingReasons } from "./why-waiting.tsx";

/** Deeper levels share one margin, or a long chain would run off the page. */
const MOST_INDENTS = 6;

interface BranchProps {
  message: TreeMessage;
  all: TreeMessage[];
  /** The message whose page this is. */
  currentId: string | undefined;
  depth: number;
}

function DeliveryStep({
  delivery,
  publishedAt,
}: {
  delivery: TreeMessage["deliveries"][number];
  publishedAt: string;
}): ReactNode {
  const t = useTranslations("message.tree");
  const format = useFormat();
  const { group, state, changedAt, waitingReasons } = delivery;
  const afterMs = Date.parse(changedAt) - Date.parse(publishedAt);
  return (
    <div className="flex flex-wrap items-center gap-x-2 text-xs leading-6">
      <span className="wrap-anywhere">{group}</span>
      <StateBadge state={state} />
      <span className="dotted text-muted">
        <Time at={changedAt} />
        {afterMs > 0 && <span>{t("after", { time: format.duration(afterMs) })}</span>}
      </span>
      {state !== "succeeded" && delivery.lastFailure && (
        <span className="min-w-0 flex-1 basis-56">
          <LastFailure failure={delivery} />
        </span>
      )}
      {waitingReasons.length > 0 && (
        <span className="wrap-anywhere basis-full text-muted leading-5">
          <WaitingReasons reasons={waitingReasons} />
        </span>
      )}
    </div>
  );
}

function Branch({ message, all, currentId, depth }: BranchProps): ReactNode {
  const t = useTranslations();
  const { id, topic, key, publishedAt, parent, deliveries } = message;
  const children = all.filter((other) => other.parent?.id === id);
  return (
    <li>
      <div
        aria-current={id === currentId}
        className={clsx("rounded-md px-2 py-1.5", id === currentId && "bg-accent-soft")}
      >
        <p className="wrap-anywhere flex flex-wrap items-baseline gap-x-2">
          <Link href={links.message(id)} className="link font-medium">
            {topic} <span className="font-normal text-muted tabular-nums">#{id}</span>
          </Link>
          {key && <Code>{key}</Code>}
          <span className="dotted text-muted text-xs">
            <Time at={publishedAt} />
            {parent && <span>{t(`message.tree.kinds.${parent.kind}`)}</span>}
            {parent?.group && <span>{parent.group}</span>}
          </span>
        </p>
        {deliveries.length === 0 && <Badge tone="warn">{t("messages.noGroup")}</Badge>}
        {deliveries.map((delivery) => (
          <DeliveryStep key={delivery.group} delivery={delivery} publishedAt={publishedAt} />
        ))}
      </div>
      {children.length > 0 && (
        <ul className={clsx(depth < MOST_INDENTS && "ml-2 border-line-strong border-l pl-1 sm:ml-3 sm:pl-3")}>
          {children.map((child) => (
            <Branch key={child.id} message={child} all={all} currentId={currentId} depth={depth + 1} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** A message's way across services. Nothing is shown for one that is linked to no other. */
export function MessageTreePanel({ id, marked }: { id: string; marked?: boolean }): ReactNode {
  const t = useTranslations("message.tree");
  const { data } = useRead("getMessageTree", { params: { id } });
  const [root, second] = data?.messages ?? [];
  if (!data || !root || !second) return null;
  return (
    <Panel title={t("title")} description={data.complete ? undefined : t("incomplete")}>
      <ul className="max-h-120 overflow-y-auto p-2">
        <Branch message={root} all={data.messages} currentId={marked ? id : undefined} depth={0} />
      </ul>
    </Panel>
  );
}
