import type { ReactNode } from "react";

/** A list of named values; its children are `Fact`s. */
export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-[fit-content(60%)_minmax(0,1fr)] gap-x-5 gap-y-2">{children}</dl>;
}

/** Left out when it has no value. */
export function Fact({ label, children }: { label: ReactNode; children: ReactNode }): ReactNode {
  if (children == null || children === false) return null;
  return (
    <>
      <dt className="wrap-anywhere text-muted">{label}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}
