import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/notice.tsx";
import type { Risk } from "./risks.ts";

const MOST_SHOWN = 5;

export function RiskNotices({ risks }: { risks: Risk[] }): ReactNode {
  const t = useTranslations("risks");
  const texts = new Set(risks.map(({ text, values }) => t(text, values as never)));
  return [...texts].slice(0, MOST_SHOWN).map((text) => (
    <Notice key={text} tone="warn">
      {text}
    </Notice>
  ));
}

interface RiskQuestion {
  /** Saves at once, or asks first if there is a risk that is not mild. */
  askBefore(save: () => void): void;
  dialog: ReactNode;
}

export function useRiskQuestion(risks: Risk[], verb: "save" | "create"): RiskQuestion {
  const t = useTranslations("risks");
  const [asked, setAsked] = useState<{ risks: Risk[]; save(): void } | null>(null);
  const confirm = (): void => {
    setAsked(null);
    asked?.save();
  };
  return {
    askBefore: (save) => (risks.every(({ mild }) => mild) ? save() : setAsked({ risks, save })),
    dialog: asked && (
      <Dialog
        title={t(verb === "save" ? "ask" : "askCreate")}
        dismissLabel={t("back")}
        onClose={() => setAsked(null)}
        submit={{ label: t(verb === "save" ? "confirm" : "confirmCreate"), run: confirm, busy: false, danger: true }}
      >
        <RiskNotices risks={asked.risks} />
      </Dialog>
    ),
  };
}
