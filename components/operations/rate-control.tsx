import { type ReactNode, useState } from "react";
import type { OperationReceipt } from "@/contract/operations.ts";
import { useCan } from "../data/use-rights.ts";
import { useWrite } from "../data/use-write.tsx";
import { isPaced } from "./actions.ts";
import { RatePicker, readRate, type TypedRate } from "./rate-picker.tsx";

/** Changes the rate of an operation that has not ended. */
export function RateControl({ receipt }: { receipt: OperationReceipt }): ReactNode {
  const { id, action, topics, ratePerSecond, finishedAt, total, applied, skipped } = receipt;
  const can = useCan();
  // It holds only while the stored rate is still the one that it was typed over.
  const [edit, setEdit] = useState<{ over: number | null; rate: TypedRate } | null>(null);
  const put = useWrite("putOperationRate");
  if (edit && edit.over !== ratePerSecond) setEdit(null);
  const paced = isPaced(action) || ratePerSecond !== null;
  if (finishedAt !== null || !paced || !topics.every((topic) => can("operate", topic))) return null;
  const save = (typed: TypedRate): void => {
    const rate = readRate(typed);
    if (rate === undefined || rate === (put.isPending ? put.variables.body.ratePerSecond : ratePerSecond)) return;
    put.mutate({ params: { id }, body: { ratePerSecond: rate } }, { onError: () => setEdit(null) });
  };
  return (
    <RatePicker
      rate={edit ? edit.rate : (ratePerSecond?.toString() ?? null)}
      count={total - applied - skipped}
      suggested={receipt.suggestedRatePerSecond}
      onChange={(rate) => setEdit({ over: ratePerSecond, rate })}
      onDone={save}
    />
  );
}
