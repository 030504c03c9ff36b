import clsx from "clsx";
import { Check, Inbox, Split } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { Link } from "../ui/link.tsx";
import { LongName } from "../ui/long-name.tsx";
import { useExchangeName } from "./exchange-name.ts";
import type { GraphEdge, GraphNode } from "./graph.ts";
import { layOut, type PlacedEdge, type PlacedNode } from "./layout.ts";

interface PictureProps {
  topic: string;
  nodes: readonly GraphNode[];
  edges: readonly GraphEdge[];
  /** Called with an exchange that is clicked. */
  onChoose(exchange: string): void;
}

function NodeLines({ kind, exchange, queue }: PlacedNode): ReactNode {
  const t = useTranslations("amqp");
  const nameOf = useExchangeName();
  const { type, messages = 0, consumers = 0, deadLetter } = queue ?? {};
  const ofQueue =
    queue && (type === "stream" ? t("streamFigures", { messages }) : t("queueFigures", { messages, consumers }));
  const ofExchange = exchange
    ? [exchange.type, exchange.internal && t("internal")].filter(Boolean).join(" · ")
    : t("missing");
  const third = deadLetter && t("deadLettersTo", { to: deadLetter.exchange || (deadLetter.routingKey ?? nameOf("")) });
  return (
    <>
      <span className="truncate text-muted text-xs">{kind === "queue" ? ofQueue : ofExchange}</span>
      {third && (
        <span className="truncate text-muted text-xs" title={third}>
          {third}
        </span>
      )}
      {exchange?.lastDropped && (
        <span className="truncate text-warn text-xs" title={t("lastDropped", { key: exchange.lastDropped.routingKey })}>
          {t("dropped", { count: exchange.dropped })}
        </span>
      )}
    </>
  );
}

function NodeBox({
  node,
  topic,
  onChoose,
}: { node: PlacedNode } & Pick<PictureProps, "topic" | "onChoose">): ReactNode {
  const t = useTranslations("amqp");
  const name = useExchangeName()(node.name);
  const Icon = node.kind === "queue" ? Inbox : Split;
  const box = {
    title: name,
    style: { left: node.x, top: node.y, width: node.width, height: node.height },
    className: clsx(
      "absolute flex flex-col justify-center border px-3 text-left",
      node.kind === "queue" ? "rounded-md bg-surface" : "rounded-2xl bg-subtle",
      node.reached ? "border-accent ring-1 ring-accent" : "border-line-strong",
    ),
  };
  const content = (
    <>
      <span className="flex items-center gap-1.5 font-medium">
        <Icon className="size-3.5 shrink-0 text-muted" />
        <LongName>{name}</LongName>
        {node.reached && <Check aria-label={t("reached")} className="ml-auto size-3.5 shrink-0 text-accent" />}
      </span>
      <NodeLines {...node} />
    </>
  );
  if (node.kind === "queue" ? node.queue?.type === "stream" : !node.exchange) return <div {...box}>{content}</div>;
  return node.kind === "queue" ? (
    <Link {...box} href={links.group(topic, node.name)}>
      {content}
    </Link>
  ) : (
    <button {...box} type="button" onClick={() => onChoose(node.name)}>
      {content}
    </button>
  );
}

function EdgeLabel({ x, y, labelWidth, labels, isAlternate, reached }: PlacedEdge): ReactNode {
  const t = useTranslations("amqp");
  const text = isAlternate ? t("alternate") : labels.join(", ");
  return (
    <LongName
      title={text}
      style={{ left: x - 10, top: y - 17, maxWidth: labelWidth - 10 }}
      className={clsx(
        "absolute w-max -translate-x-full text-xs",
        !isAlternate && "font-mono",
        reached ? "text-accent" : "text-muted",
      )}
    >
      {text}
    </LongName>
  );
}

/** Exchanges, queues and the bindings between them. The table of bindings says the same in words. */
export function Picture({ topic, onChoose, ...graph }: PictureProps): ReactNode {
  const t = useTranslations("amqp");
  const { nodes, edges, width, height } = layOut(graph.nodes, graph.edges);
  const keyOf = ({ from, to, isAlternate }: GraphEdge): string => JSON.stringify([from, to, isAlternate]);
  return (
    <figure aria-label={t("picture")} className="overflow-x-auto p-4">
      <div className="relative" style={{ width: width + 2, height }}>
        <svg aria-hidden="true" width={width} height={height} fill="none" className="absolute overflow-visible">
          {edges
            .toSorted((a, b) => Number(a.reached) - Number(b.reached))
            .map((edge) => (
              <g
                key={keyOf(edge)}
                strokeWidth={edge.reached ? 2 : 1}
                className={edge.reached ? "stroke-accent" : "stroke-muted/60"}
              >
                <path d={edge.path} strokeDasharray={edge.isAlternate ? "4 4" : undefined} />
                <path d={`M${edge.x - 6} ${edge.y - 3.5}l5 3.5l-5 3.5`} />
              </g>
            ))}
        </svg>
        {edges.map((edge) => (
          <EdgeLabel key={keyOf(edge)} {...edge} />
        ))}
        {nodes.map((node) => (
          <NodeBox key={node.id} node={node} topic={topic} onChoose={onChoose} />
        ))}
      </div>
    </figure>
  );
}
