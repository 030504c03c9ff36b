import type { ReactNode } from "react";
import type { ReleaseMarker } from "@/contract/look/figures.ts";
import { links } from "../links.ts";
import { Link } from "../ui/link.tsx";

/** For a text that has `<link>{release}</link>`. */
export function releaseValues({ id, name }: ReleaseMarker): { release: string; link(text: ReactNode): ReactNode } {
  return {
    release: name,
    link: (text) => (
      <Link href={links.release(id)} className="link">
        {text}
      </Link>
    ),
  };
}
