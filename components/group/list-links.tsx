import { Inbox, MailX } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import { links } from "../links.ts";
import { ButtonLink } from "../ui/button.tsx";

/** Buttons to the messages and the dead letters of a topic or a group. */
export function ListLinks(scope: { topic: string; group?: string }): ReactNode {
  const t = useTranslations("shell");
  return (
    <>
      <ButtonLink icon={Inbox} href={links.messages(scope)}>
        {t("messages")}
      </ButtonLink>
      <ButtonLink icon={MailX} href={links.deadLetters(scope)}>
        {t("deadLetters")}
      </ButtonLink>
    </>
  );
}
