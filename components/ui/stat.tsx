import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "./link.tsx";
import { TONE_TEXT, type Tone } from "./tone.ts";

/** A strip of headline figures; its children are `Stat`s. */
export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="flex flex-wrap gap-px overflow-clip rounded-lg border bg-line">{children}</dl>;
}

interface StatProps {
  label: ReactNode;
  note?: ReactNode;
  tone?: Tone;
  href?: string;
  children: ReactNode;
}

export function Stat({ label, note, tone, href, children }: StatProps): ReactNode {
  return (
    <div className={clsx("relative flex-1 basis-36 sm:basis-28 bg-surface px-4 py-3", href && "hover:bg-page")}>
      <dt className="whitespace-nowrap text-muted text-xs">{label}</dt>
      <dd
        className={clsx(
          "mt-1 whitespace-nowrap font-semibold text-lg tabular-nums tracking-tight",
          tone && TONE_TEXT[tone],
        )}
      >
        {href ? (
          <Link href={href} className="after:absolute after:inset-0">
            {children}
          </Link>
        ) : (
          children
        )}
      </dd>
      {note && <dd className="text-muted text-xs">{note}</dd>}
    </div>
  );
}
