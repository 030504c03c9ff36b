import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { Td } from "./table.tsx";

/** A cell for names. Long names often differ only at their end, so it wraps them and never cuts them short. */
export function NameTd({ className = "w-full min-w-48", ...props }: ComponentProps<"td">): ReactNode {
  return <Td className={clsx("wrap-anywhere whitespace-normal py-1.5", className)} {...props} />;
}
