import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { write } from "@/components/data/write-action.ts";
import type { Outcome } from "@/contract/console-host.ts";
import { ApiError, UnconfirmedError } from "./api-error.ts";
import type { Input, Output, WriteName } from "./routes.ts";

interface WriteOptions<Given, Value> {
  onSuccess?(value: Value, input: Given): void;
  /** The caller shows `error` itself, beside its form, so no toast does. */
  inlineError?: boolean;
}

/** Runs a server action, and then refreshes what is on screen. */
export function useServerAction<Given, Value>(
  action: (input: Given) => Promise<Outcome<Value>>,
  options: WriteOptions<Given, Value> = {},
): UseMutationResult<Value, Error, Given> {
  const client = useQueryClient();
  return useMutation<Value, Error, Given>({
    async mutationFn(input) {
      const outcome = await action(input).catch((cause: unknown) => {
        throw new UnconfirmedError("The server action gave no answer.", { cause });
      });
      if (!outcome.ok) throw new ApiError(outcome.problem);
      return outcome.value;
    },
    onSuccess: (value, input) => options.onSuccess?.(value, input),
    meta: { inlineError: options.inlineError },
    // A refusal often means that the page was out of date, so it refreshes too.
    onSettled: () => void client.invalidateQueries(),
  });
}

type Write<N extends WriteName> = UseMutationResult<Output<N>, Error, Input<N>>;

/** Runs a route that changes something, as the signed-in user. */
export function useWrite<N extends WriteName>(name: N, options?: WriteOptions<Input<N>, Output<N>>): Write<N> {
  return useServerAction((input: Input<N>) => write(name, input), options);
}
