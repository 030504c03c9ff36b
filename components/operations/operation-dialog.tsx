import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useTranslations } from "use-intl";
import type { Operation } from "@/contract/operations.ts";
import type { Input } from "../data/routes.ts";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { RatePicker } from "./rate-picker.tsx";
import { SampleTable } from "./sample-table.tsx";

const TRY_FIRST = 10;

/** Slow enough to spare the consumer, and fast enough that a large set does not take all day. */
const gentleRate = (total: number): string => (total <= 1000 ? "10" : "100");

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
  proposal: { subject, ...body },
  onClose,
  onStarted,
}: OperationDialogProps): ReactNode {
  const t = useTranslations("operations");
  const { action } = body;
  const paced = action === "redrive" || action === "retry";
  const [chosenRate, setRate] = useState(paced ? null : "");
  const create = useWrite("createOperation", { inlineError: true });
  const start = useWrite("startOperation", { inlineError: true, onSuccess: onStarted });
  const freeze = useEffectEvent(() => create.mutate({ body }));
  useEffect(() => freeze(), []);

  const params = { id: create.data?.id ?? "" };
  const latest = useRead(
    "getOperation",
    { params },
    {
      enabled: create.data?.state === "preparing",
      refreshMs: (operation) => operation?.state === "preparing" && 500,
      evenWhenPaused: true,
    },
  );
  const draft = latest.data ?? create.data;
  const error = create.error ?? start.error ?? latest.error;

  if (!draft || draft.state === "preparing") {
    return (
      <Dialog
        wide
        title={create.error ? t(`names.${action}`) : t("counting")}
        description={draft && t("countedSoFar", { count: draft.total })}
        error={error}
        onClose={onClose}
      >
        {!error && <Skeleton />}
      </Dialog>
    );
  }
  if (draft.total === 0) return <Dialog wide title={t("nothing")} description={t("nothingHint")} onClose={onClose} />;

  const rate = chosenRate ?? gentleRate(draft.total);
  const words = { verb: t(`names.${action}`), count: draft.total };
  const run = (tryFirst?: number): void =>
    start.mutate({ params, body: { ratePerSecond: rate ? Number(rate) : null, tryFirst } });
  const repeats = [body.filter, ...(body.deliveries ?? [])].some((target) => target?.state === "succeeded");
  return (
    <Dialog
      wide
      title={t("ask", words)}
      description={t(`effects.${action}`)}
      error={error}
      onClose={onClose}
      submit={{
        label: t("confirm", words),
        run: () => run(),
        busy: start.isPending,
        danger: action === "delete" || action === "cancel",
      }}
      footer={
        paced &&
        draft.total > TRY_FIRST && (
          <Button disabled={start.isPending} onClick={() => run(TRY_FIRST)}>
            {t("tryFirst", { count: TRY_FIRST })}
          </Button>
        )
      }
    >
      {subject}
      {action === "redrive" && repeats && <Notice tone="warn">{t("repeatWarning")}</Notice>}
      <div className="overflow-clip rounded-md border">
        <SampleTable sample={draft.sample} />
      </div>
      {paced && <RatePicker rate={rate} total={draft.total} onChange={setRate} />}
    </Dialog>
  );
}
