import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { State } from "@/contract/states.ts";
import { useRead } from "../data/use-read.ts";
import { useCan } from "../data/use-rights.ts";
import { links } from "../links.ts";
import { ACTION_ICONS } from "../operations/actions.ts";
import type { Proposal } from "../operations/operation-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { Count } from "../ui/count.tsx";
import { ErrorText } from "../ui/error-text.tsx";
import { Loaded } from "../ui/loaded.tsx";
import type { CauseRef } from "./cause-traits.tsx";

export interface CauseTextsProps extends CauseRef {
  state?: State;
  /** Offers to redrive the dead letters of one text. */
  onPropose?(proposal: Proposal): void;
}

/** The commonest exact texts of a cause. No rule groups errors rightly every time, and these show what it joined. */
export function CauseTexts({ topic, group, fingerprint, state, onPropose }: CauseTextsProps): ReactNode {
  const t = useTranslations("deadLetters.texts");
  const propose = useCan()("operate", topic) ? onPropose : undefined;
  const narrowed = { group: group ?? undefined, state };
  const query = useRead("listErrorTexts", { params: { topic, fingerprint }, query: narrowed }, { refreshMs: 30_000 });
  return (
    <Loaded query={query}>
      {({ texts, distinct, counted, complete }) => (
        <>
          {texts.map(({ digest, title, text, count }) => {
            const filter = { topic, ...narrowed, error: fingerprint, errorDigest: digest };
            const subject = <ErrorText text={text} title={title} />;
            return (
              <div key={digest} className="flex flex-wrap items-start gap-x-3 gap-y-1">
                <span className="min-w-10 text-right font-medium leading-8">
                  <Count value={count} href={links.messages(filter)} />
                </span>
                <div className="min-w-0 flex-1 basis-48">{subject}</div>
                {propose && (
                  <Button
                    size="sm"
                    className="mt-0.5 ml-auto"
                    icon={ACTION_ICONS.redrive}
                    onClick={() => propose({ action: "redrive", filter, subject })}
                  >
                    {t("redrive")}
                  </Button>
                )}
              </div>
            );
          })}
          <p className="text-muted text-xs">
            {distinct === 0 ? t("none") : t(complete ? "all" : "newest", { distinct, counted })}
          </p>
        </>
      )}
    </Loaded>
  );
}
