import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslations } from "use-intl";
import type { Operation } from "@/contract/operations.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";
import { ConfirmButton } from "../ui/confirm-button.tsx";

export function OperationControls({
  operation: { id, state, topics, total, applied, skipped },
  hasInvalidRate,
}: {
  operation: Operation;
  hasInvalidRate: boolean;
}): ReactNode {
  const t = useTranslations("operations");
  const can = useCan();
  const start = useWrite("startOperation");
  const pause = useWrite("pauseOperation");
  const cancel = useWrite("cancelOperation", { inlineError: true });
  if (state === "done" || state === "cancelled" || !topics.every((topic) => can("operate", topic))) return null;
  const params = { id };
  const count = total - applied - skipped;
  return (
    <>
      <ConfirmButton
        confirm={{
          title: t("cancelAsk", { count }),
          description: t("cancelHint"),
          label: t("cancel"),
          dismissLabel: t("goBack"),
          run: () => cancel.mutateAsync({ params }),
        }}
      >
        {t("cancel")}
      </ConfirmButton>
      {state === "running" && (
        <Button icon={Pause} busy={pause.isPending} onClick={() => pause.mutate({ params })}>
          {t("pause")}
        </Button>
      )}
      {(state === "paused" || state === "draft") && (
        <Button
          variant="primary"
          icon={Play}
          disabled={hasInvalidRate}
          busy={start.isPending}
          onClick={() => start.mutate({ params, body: {} })}
        >
          {state === "draft" ? t("start") : t("resume", { count })}
        </Button>
      )}
    </>
  );
}
