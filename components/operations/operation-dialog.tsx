import { type ReactNode, useState } from "react";
import { useTranslations } from "use-intl";
import type { Operation } from "@/contract/operations.ts";
import type { Input } from "../data/routes.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { isPaced } from "./actions.ts";
import { RatePicker, readRate, type TypedRate } from "./rate-picker.tsx";
import { SampleTable } from "./sample-table.tsx";
import { useDraftOperation } from "./use-draft-operation.ts";

const TRY_FIRST = 10;
/** For a group that has not worked lately, and so has no pace to go by. */
const GENTLE_RATE = 10;

export type Proposal = Pick<Input<"createOperation">["body"], "action" | "filter" | "deliveries"> & {
  /** Says what the set is, such as the cause that its dead letters share. */
  subject?: ReactNode;
};

interface OperationDialogProps {
  proposal: Proposal;
  onClose(): void;
  onStarted(operation: Operation): void;
}

/** Freezes the set as a draft, shows its exact count and a sample, and starts that same set. */
export function OperationDialog({
  proposal: { subject, ...proposed },
  onClose,
  onStarted,
}: OperationDialogProps): ReactNode {
  const t = useTranslations("operations");
  const { action, filter } = proposed;
  const paced = isPaced(action);
  const [chosenRate, setRate] = useState<TypedRate | undefined>(paced ? undefined : null);
  const [leftOut, setLeftOut] = useState(0);
  const { draft, error } = useDraftOperation(
    leftOut > 0 ? { action, filter: { ...filter, ignored: false } } : proposed,
  );
  const start = useWrite("startOperation", { inlineError: true, onSuccess: onStarted });

  if (!draft || draft.state === "preparing") {
    return (
      <Dialog
        wide
        title={error ? t(`names.${action}`) : t("counting")}
        description={draft && t("countedSoFar", { count: draft.total })}
        error={error}
        onClose={onClose}
      >
        {!error && <Skeleton />}
      </Dialog>
    );
  }
  // Listed deliveries that have moved on are in the total, as skipped.
  const count = draft.total - draft.skipped;
  const withoutIgnored = leftOut > 0 && (
    <Notice
      action={
        <Button size="sm" onClick={() => setLeftOut(0)}>
          {t("includeIgnored")}
        </Button>
      }
    >
      {t("ignoredLeftOut", { count: leftOut })}
    </Notice>
  );
  if (count === 0) {
    return (
      <Dialog wide title={t("nothing")} description={leftOut === 0 && t("nothingHint")} onClose={onClose}>
        {withoutIgnored}
      </Dialog>
    );
  }

  const rate = chosenRate === undefined ? String(draft.suggestedRatePerSecond ?? GENTLE_RATE) : chosenRate;
  const ratePerSecond = readRate(rate);
  const words = { verb: t(`names.${action}`), count };
  const run = (tryFirst?: number): void =>
    start.mutate({ params: { id: draft.id }, body: { ratePerSecond, tryFirst } });
  const repeats = [filter, ...(proposed.deliveries ?? [])].some((target) => target?.state === "succeeded");
  const returns =
    action === "redrive" &&
    [draft.filter, ...(proposed.deliveries ?? [])].some(
      (target) => target?.state === "pending" || target?.state === "retrying",
    );
  return (
    <Dialog
      wide
      title={t("ask", words)}
      description={t(`effects.${returns ? "return" : action}`)}
      error={start.error ?? error}
      onClose={onClose}
      dismissLabel={action === "cancel" ? t("goBack") : undefined}
      submit={{
        label: t("confirm", words),
        run: () => run(),
        busy: start.isPending,
        disabled: ratePerSecond === undefined,
        danger: action === "delete" || action === "cancel",
      }}
      footer={
        paced &&
        count > TRY_FIRST && (
          <Button busy={start.isPending} disabled={ratePerSecond === undefined} onClick={() => run(TRY_FIRST)}>
            {t("tryFirst", { count: TRY_FIRST })}
          </Button>
        )
      }
    >
      {subject}
      {action === "redrive" && repeats && <Notice tone="warn">{t("repeatWarning")}</Notice>}
      {draft.skipped > 0 && <Notice>{t("movedOn", { count: draft.skipped })}</Notice>}
      {draft.ignored > 0 && (
        <Notice
          tone="warn"
          action={
            draft.ignored < count && (
              <Button size="sm" onClick={() => setLeftOut(draft.ignored)}>
                {t("leaveOutIgnored")}
              </Button>
            )
          }
        >
          {t("includesIgnored", { count: draft.ignored })}
        </Notice>
      )}
      {withoutIgnored}
      <div className="overflow-clip rounded-md border">
        <SampleTable sample={draft.sample} />
      </div>
      {paced && <RatePicker rate={rate} count={count} suggested={draft.suggestedRatePerSecond} onChange={setRate} />}
    </Dialog>
  );
}
