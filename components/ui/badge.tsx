import clsx from "clsx";
import {
  Ban,
  CalendarClock,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleX,
  type LucideIcon,
  Pause,
  RotateCw,
} from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { State } from "@/contract/states.ts";
import { TONE_FILL, TONE_TEXT, type Tone } from "./tone.ts";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, title, children }: BadgeProps): ReactNode {
  return (
    <span
      title={title}
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 align-middle font-medium font-sans text-xs tracking-normal",
        TONE_FILL[tone],
        TONE_TEXT[tone],
      )}
    >
      {Icon && <Icon className="size-3" />}
      {children}
    </span>
  );
}

export const STATE_LOOKS: Record<State, { tone: Tone; icon: LucideIcon }> = {
  scheduled: { tone: "neutral", icon: CalendarClock },
  pending: { tone: "neutral", icon: CircleDashed },
  processing: { tone: "accent", icon: CircleDot },
  retrying: { tone: "warn", icon: RotateCw },
  succeeded: { tone: "good", icon: CircleCheck },
  dead: { tone: "bad", icon: CircleX },
  cancelled: { tone: "neutral", icon: Ban },
};

export function StateBadge({ state }: { state: State }): ReactNode {
  const t = useTranslations("common.states");
  return <Badge {...STATE_LOOKS[state]}>{t(state)}</Badge>;
}

export function PausedBadge(): ReactNode {
  const t = useTranslations("common");
  return (
    <Badge tone="warn" icon={Pause}>
      {t("paused")}
    </Badge>
  );
}
