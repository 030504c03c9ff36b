import { Activity, Inbox, ListChecks, MailX, Rocket, Settings } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { Link } from "../ui/link.tsx";

const SECTIONS = [
  ["overview", Activity],
  ["messages", Inbox],
  ["deadLetters", MailX],
  ["operations", ListChecks],
  ["releases", Rocket],
  ["admin", Settings],
] as const;

export function Navigation(): ReactNode {
  const t = useTranslations("shell");
  const [, first] = usePathname().split("/");
  const current = first === "topics" ? links.overview() : `/${first}`;
  return (
    <nav
      aria-label={t("navigation")}
      className="flex overflow-x-auto px-1.5 py-1 sm:gap-0.5 sm:py-1.5 lg:flex-col lg:px-3"
    >
      {SECTIONS.map(([name, Icon]) => (
        <Link
          key={name}
          href={links[name]()}
          aria-current={links[name]() === current ? "page" : undefined}
          className="flex shrink-0 items-center rounded-md font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:bg-line/70 aria-[current]:text-ink max-sm:grow max-sm:flex-col max-sm:px-1 max-sm:pt-1.5 max-sm:text-[11px] sm:h-8 sm:gap-2.5 sm:px-2.5"
        >
          <Icon className="size-4" />
          {t(name)}
        </Link>
      ))}
    </nav>
  );
}
