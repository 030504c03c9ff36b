import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link, type LinkProps } from "./link.tsx";
import { usePressGuard } from "./use-press-guard.ts";

const VARIANTS = {
  primary: "border-ink bg-ink text-surface hover:bg-ink/85",
  secondary: "border-line-strong bg-surface text-ink shadow-xs hover:bg-subtle",
  ghost: "border-transparent text-muted hover:bg-subtle hover:text-ink",
  danger: "border-bad bg-bad text-surface hover:bg-bad/90",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: "sm" | "md";
  icon?: LucideIcon;
}

function buttonClass({ variant = "secondary", size = "md" }: Look, iconOnly: boolean): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium disabled:pointer-events-none disabled:opacity-50",
    size === "sm" ? ["h-7 text-xs", iconOnly ? "w-7" : "px-2"] : ["h-8", iconOnly ? "w-8" : "px-3"],
    VARIANTS[variant],
  );
}

export type ButtonProps = ComponentProps<"button"> &
  Look & {
    /** Every button that writes gives this, which also keeps it from being pressed twice. */
    busy?: boolean;
  };

/** With an icon and no children, give it an `aria-label`. */
export function Button({ variant, size, icon, busy, onClick, className, children, ...props }: ButtonProps): ReactNode {
  const guard = usePressGuard(busy);
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      title={props["aria-label"]}
      // Not `disabled`, which would lose the focus.
      aria-disabled={guard.waiting || undefined}
      onClick={(event) => (guard.refuses(event) ? event.preventDefault() : onClick?.(event))}
      className={clsx(buttonClass({ variant, size }, !children), busy && "cursor-progress opacity-60", className)}
      {...props}
    >
      {Icon && <Icon className={clsx("size-3.5 shrink-0", busy && "animate-spin")} />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, size, icon: Icon, className, children, ...props }: LinkProps & Look): ReactNode {
  return (
    <Link className={clsx(buttonClass({ variant, size }, !children), className)} {...props}>
      {Icon && <Icon className="size-3.5 shrink-0" />}
      {children}
    </Link>
  );
}
