import { useEffect, useEffectEvent } from "react";
import type { OperationReceipt } from "@/contract/operations.ts";
import type { Input } from "../data/routes.ts";
import { useRead } from "../data/use-read.ts";
import { useWrite } from "../data/use-write.tsx";

/** Freezes a set as a draft, again whenever the request changes, and follows it until it is whole. */
export function useDraftOperation(body: Input<"createOperation">["body"]): {
  draft: OperationReceipt | undefined;
  error: Error | null;
} {
  const create = useWrite("createOperation", { inlineError: true });
  const freeze = useEffectEvent((_request: string) => create.mutate({ body }));
  const request = JSON.stringify(body);
  useEffect(() => freeze(request), [request]);
  const latest = useRead(
    "getOperation",
    { params: { id: create.data?.id ?? "" } },
    {
      enabled: create.data?.state === "preparing",
      refreshMs: (operation) => operation?.state === "preparing" && 500,
      evenWhenPaused: true,
    },
  );
  // For one render after a change, the answer is still that of the request before it.
  const current = JSON.stringify(create.variables?.body) === request;
  return { draft: current ? (latest.data ?? create.data) : undefined, error: create.error ?? latest.error };
}
