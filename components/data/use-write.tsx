import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import { useTranslations } from "use-intl";
import { write } from "@/components/data/write-action.ts";
import type { Outcome } from "@/contract/console-host.ts";
import { ApiError, UnconfirmedError } from "./api-error.ts";
import { useData } from "./data-provider.tsx";
import type { Input, Output, WriteName } from "./routes.ts";

/** A write stays pending until the page shows its effect, but a slow read holds it up no longer than this. */
const REFRESH_PATIENCE_MS = 1500;

interface WriteOptions<Given, Value> {
  onSuccess?(value: Value, input: Given): void;
  /** The caller shows `error` itself, beside its form, so no toast does. */
  inlineError?: boolean;
}

/** Runs a server action that comes down to the route `name`, and then refreshes what is on screen. */
export function useServerAction<Given, Value>(
  name: WriteName,
  action: (input: Given, key: string) => Promise<Outcome<Value>>,
  options: WriteOptions<Given, Value> = {},
): UseMutationResult<Value, Error, Given> {
  const t = useTranslations("common");
  const client = useQueryClient();
  const { writeKeys } = useData();
  const [refreshes, setRefreshes] = useState(0);
  const mutation = useMutation<Value, Error, Given>({
    async mutationFn(input) {
      const request = { text: JSON.stringify([name, input]), publishes: name === "publish" || name === "runSchedule" };
      const outcome = await writeKeys
        .send(request, (key) => action(input, key))
        .catch((cause: unknown) => {
          throw new UnconfirmedError("The server action gave no answer.", { cause });
        });
      if (!outcome.ok) throw new ApiError(outcome.problem);
      if (outcome.repeated) toast(t("repeated"));
      return outcome.value;
    },
    onSuccess: (value, input) => options.onSuccess?.(value, input),
    meta: { name, inlineError: options.inlineError },
    // A refusal often means that the page was out of date, so it refreshes too.
    onSettled() {
      setRefreshes((count) => count + 1);
      const patience = new Promise((resolve) => setTimeout(resolve, REFRESH_PATIENCE_MS));
      void Promise.race([client.invalidateQueries(), patience]).finally(() => setRefreshes((count) => count - 1));
    },
  });
  return { ...mutation, isPending: mutation.isPending || refreshes > 0 } as typeof mutation;
}

type Write<N extends WriteName> = UseMutationResult<Output<N>, Error, Input<N>>;

/** Runs a route that changes something, as the signed-in user. Sent again after a lost answer, it takes effect once. */
export function useWrite<N extends WriteName>(name: N, options?: WriteOptions<Input<N>, Output<N>>): Write<N> {
  return useServerAction(name, (input: Input<N>, key) => write(name, input, key), options);
}
