import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useTranslations } from "use-intl";
import { Time } from "./time.tsx";

interface TableProps extends ComponentProps<"table"> {
  label: string;
  head: ReactNode;
  /** Its rows scroll under the head, within the height of the screen. */
  long?: boolean;
}

/** Scrolls sideways inside its panel when the screen is narrow. `head` holds the `Th`s, children the `Row`s. */
export function Table({ label, head, long, children, ...props }: TableProps): ReactNode {
  return (
    <div
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard.
      tabIndex={0}
      className={clsx("scroll-cue relative overflow-x-auto -outline-offset-2", long && "max-h-[75dvh] scroll-py-9")}
    >
      <table aria-label={label} className="w-full border-collapse whitespace-nowrap" {...props}>
        <thead className={clsx(long && "sticky top-0 bg-surface shadow-[0_1px_var(--line)]")}>
          <tr>{head}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Row({ selected, className, ...props }: ComponentProps<"tr"> & { selected?: boolean }): ReactNode {
  return <tr className={clsx("border-t", selected ? "bg-accent-soft" : "hover:bg-subtle/60", className)} {...props} />;
}

interface ThProps extends ComponentProps<"th"> {
  numeric?: boolean;
  sort?: { direction: "ascending" | "descending" | undefined; toggle(): void };
}

export function Th({ numeric, sort, className, children, ...props }: ThProps): ReactNode {
  const Arrow = sort?.direction === "ascending" ? ArrowUp : ArrowDown;
  return (
    <th
      scope="col"
      aria-sort={sort?.direction}
      className={clsx(
        "h-9 px-3 font-medium text-muted text-xs first:pl-4 last:pr-4",
        numeric ? "text-right" : "text-left",
        className,
      )}
      {...props}
    >
      {sort ? (
        <button
          type="button"
          onClick={sort.toggle}
          className={clsx(
            "inline-flex h-6 items-center gap-1 rounded-xs hover:text-ink",
            numeric && "flex-row-reverse",
            sort.direction && "text-ink",
          )}
        >
          {children}
          {sort.direction && <Arrow className="size-3" />}
        </button>
      ) : (
        children
      )}
    </th>
  );
}

export function ActionsTh(): ReactNode {
  return (
    <Th>
      <span className="sr-only">{useTranslations("common")("actions")}</span>
    </Th>
  );
}

/** A `grow` cell takes the spare width, and cuts its text short. */
export function Td({
  numeric,
  grow,
  className,
  ...props
}: ComponentProps<"td"> & { numeric?: boolean; grow?: boolean }): ReactNode {
  return (
    <td
      className={clsx(
        "h-10 px-3 first:pl-4 last:pr-4",
        numeric && "text-right tabular-nums",
        grow && "w-full min-w-48 max-w-0 truncate",
        className,
      )}
      {...props}
    />
  );
}

/** A cell that says how long ago something happened. */
export function AgoTd({ at }: Pick<ComponentProps<typeof Time>, "at">): ReactNode {
  return (
    <Td className="text-muted">
      <Time at={at} relative />
    </Td>
  );
}
