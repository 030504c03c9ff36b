import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

/**
 * A name on one line. Related names mostly differ at the end, as `orders.created.retry` does from `orders.created`, so one
 * that does not fit loses its start. A line that runs from right to left is cut there.
 */
export function LongName({ children, className, ...rest }: ComponentProps<"span">): ReactNode {
  return (
    <span {...rest} dir="rtl" className={clsx("block truncate text-end", className)}>
      <bdi dir="ltr">{children}</bdi>
    </span>
  );
}
