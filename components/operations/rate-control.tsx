import { type ReactNode, useState } from "react";
import type { OperationReceipt } from "@/contract/operations.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { isPaced } from "./actions.ts";
import { RatePicker, readRate, type TypedRate } from "./rate-picker.tsx";

interface RateEdit {
  /** Undefined while the stored rate is shown. */
  typed: TypedRate | undefined;
  setTyped(rate: TypedRate | undefined): void;
  isInvalid: boolean;
}

/** What is typed holds only while the stored rate is still the one that it was typed over. */
export function useRateEdit(stored: number | null | undefined): RateEdit {
  const [edit, setEdit] = useState<{ over: typeof stored; rate?: TypedRate }>({ over: stored });
  if (edit.over !== stored) setEdit({ over: stored });
  return {
    typed: edit.rate,
    setTyped: (rate: TypedRate | undefined): void => setEdit({ over: stored, rate }),
    isInvalid: edit.rate !== undefined && readRate(edit.rate) === undefined,
  };
}

/** Changes the rate of an operation that has not ended. */
export function RateControl({ receipt, edit }: { receipt: OperationReceipt; edit: RateEdit }): ReactNode {
  const { id, action, topics, ratePerSecond, finishedAt, total, applied, skipped } = receipt;
  const can = useCan();
  const put = useWrite("putOperationRate");
  const paced = isPaced(action) || ratePerSecond !== null;
  if (finishedAt !== null || !paced || !topics.every((topic) => can("operate", topic))) return null;
  const save = (typed: TypedRate): void => {
    const rate = readRate(typed);
    if (rate === undefined || rate === (put.isPending ? put.variables.body.ratePerSecond : ratePerSecond)) return;
    put.mutate({ params: { id }, body: { ratePerSecond: rate } }, { onError: () => edit.setTyped(undefined) });
  };
  return (
    <RatePicker
      rate={edit.typed === undefined ? (ratePerSecond?.toString() ?? null) : edit.typed}
      count={total - applied - skipped}
      suggested={receipt.suggestedRatePerSecond}
      onChange={edit.setTyped}
      onDone={save}
    />
  );
}
