import clsx from "clsx";
import { Ban, CircleCheck, CircleDashed, CircleDot, Pause } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Operation, OperationState } from "@/contract/operations.ts";
import { links } from "../links.ts";
import { Badge } from "../ui/badge.tsx";
import { Link } from "../ui/link.tsx";
import { Meter } from "../ui/meter.tsx";

const OUTCOME_TEXT = { succeeded: "text-good", dead: "text-bad", cancelled: "", open: "", applied: "" };
const OUTCOMES = ["succeeded", "dead", "cancelled", "open"] as const;

/** "300 redriven: 291 succeeded, 9 dead again", each number a link to those messages. */
export function OutcomeSentence({ operation: { id, action, applied, outcomes } }: { operation: Operation }): ReactNode {
  const t = useTranslations("operations");
  const number =
    (outcome: keyof typeof OUTCOME_TEXT) =>
    (text: ReactNode): ReactNode =>
      applied === 0 || action === "delete" ? (
        <b className="font-semibold">{text}</b>
      ) : (
        <Link
          href={links.messages({ operation: id, outcome })}
          className={clsx("link font-semibold tabular-nums", OUTCOME_TEXT[outcome])}
        >
          {text}
        </Link>
      );
  return (
    <>
      {t.rich(`applied.${action}`, { count: applied, n: number("applied") })}
      {OUTCOMES.filter((outcome) => outcomes[outcome] > 0).map((outcome, index) => (
        <Fragment key={outcome}>
          {t(index === 0 ? "colon" : "comma")}
          {t.rich(`outcomes.${outcome === "dead" && action === "retry" ? "died" : outcome}`, {
            count: outcomes[outcome],
            n: number(outcome),
          })}
        </Fragment>
      ))}
    </>
  );
}

export function OutcomeMeter({
  operation: { total, applied, skipped, outcomes },
  className,
}: {
  operation: Operation;
  className?: string;
}): ReactNode {
  const { succeeded, dead, cancelled } = outcomes;
  const parts = {
    good: succeeded,
    bad: dead,
    accent: applied - succeeded - dead - cancelled,
    neutral: cancelled + skipped,
  };
  return <Meter parts={parts} total={total} className={className} />;
}

const STATE_LOOKS = {
  preparing: { tone: "accent", icon: CircleDashed },
  draft: { tone: "neutral", icon: CircleDashed },
  running: { tone: "accent", icon: CircleDot },
  paused: { tone: "warn", icon: Pause },
  // Done says nothing of the outcome, so it is not green.
  done: { tone: "neutral", icon: CircleCheck },
  cancelled: { tone: "neutral", icon: Ban },
} as const;

export function OperationBadge({ state }: { state: OperationState }): ReactNode {
  const t = useTranslations("operations.states");
  return <Badge {...STATE_LOOKS[state]}>{t(state)}</Badge>;
}
