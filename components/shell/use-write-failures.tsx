import { useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { toast } from "sonner";
import { Failure } from "../ui/failure.tsx";

/** Shows a toast for each write that failed, unless its form shows the error. */
export function useWriteFailures(): void {
  const client = useQueryClient();
  useEffect(
    () =>
      client.getMutationCache().subscribe((event) => {
        if (event.type !== "updated" || event.action.type !== "error" || event.mutation.meta?.inlineError) return;
        toast.error(<Failure error={event.action.error} />);
      }),
    [client],
  );
}
