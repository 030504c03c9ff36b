import type { ReactNode } from "react";
import { links } from "../links.ts";
import { Link } from "./link.tsx";

export function MessageLink({ id, children = id }: { id: string; children?: ReactNode }): ReactNode {
  return (
    <Link href={links.message(id)} className="link font-medium tabular-nums">
      {children}
    </Link>
  );
}

/** For the `<link>` tag of a rich message. */
export function messageLink(id: string): (text: ReactNode) => ReactNode {
  return (text) => <MessageLink id={id}>{text}</MessageLink>;
}
