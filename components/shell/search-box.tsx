import { useQueryClient } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useEffect, useRef } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { Input } from "../ui/field.tsx";

export function SearchBox(): ReactNode {
  const t = useTranslations("shell");
  const router = useRouter();
  const client = useQueryClient();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      const typing =
        event.target instanceof Element &&
        event.target.closest("input:not([type=checkbox]), textarea, select, [role=dialog]");
      if (event.key !== "/" || event.ctrlKey || event.metaKey || typing) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    document.addEventListener("keydown", focusOnSlash);
    return () => document.removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <search className="min-w-0 max-w-md flex-1">
      <form
        action="/search"
        className="group relative flex"
        onSubmit={(event) => {
          event.preventDefault();
          if (!input.current?.value.trim()) return;
          const address = links.search(input.current.value);
          const shown = links.search(new URLSearchParams(location.search).get("q") ?? "");
          router.push(address);
          // Going to the same address reads nothing by itself.
          if (address === shown) void client.resetQueries({ queryKey: ["search"] });
          input.current.blur();
        }}
      >
        <Search className="pointer-events-none absolute top-2.25 left-2.5 size-3.5 text-muted" />
        <Input
          ref={input}
          name="q"
          type="search"
          aria-label={t("search")}
          aria-keyshortcuts="/"
          placeholder={t("searchHint")}
          className="w-full truncate border-line pl-8"
        />
        <kbd className="pointer-events-none absolute top-1.5 right-1.5 grid size-5 place-items-center rounded border bg-page font-sans text-muted text-xs group-focus-within:hidden max-sm:hidden">
          /
        </kbd>
      </form>
    </search>
  );
}
