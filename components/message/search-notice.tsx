import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { useTranslations } from "use-intl";
import type { SearchMatch } from "@/contract/look/search.ts";
import { useMe } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { ButtonLink } from "../ui/button.tsx";
import { code } from "../ui/code.tsx";
import { Notice } from "../ui/notice.tsx";

const keyOf = (id: string): string[] => ["searchMatch", id];

/** Leaves word for the message's page. It is not in the address, which people copy to name the message itself. */
export function rememberMatch(client: QueryClient, id: string, match: SearchMatch): void {
  client.setQueryData(keyOf(id), match);
}

/** Says, once, what a search matched when it opened this message. */
export function SearchNotice({ id }: { id: string }): ReactNode {
  const t = useTranslations("search");
  const client = useQueryClient();
  const me = useMe();
  const [match] = useState(() => client.getQueryData<SearchMatch>(keyOf(id)));
  useEffect(() => client.removeQueries({ queryKey: keyOf(id) }), [client, id]);
  if (!match) return null;
  const { by, term, field } = match;
  const inBodies = (
    <ButtonLink size="sm" href={links.messages({ text: term, archived: "any" })}>
      {t("inBodies")}
    </ButtonLink>
  );
  return (
    <Notice tone={by === "id" ? "warn" : "accent"} action={by === "id" && me?.seesBodies && inBodies}>
      {t.rich(`opened.${by}`, { term, field: field ?? "", code })}
    </Notice>
  );
}
