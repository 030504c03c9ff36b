import { type Dispatch, type SetStateAction, useEffect, useState } from "react";
import { useData } from "./data-provider.tsx";

/**
 * State that is still there when the user comes back from another page of the console. It is kept in memory alone.
 * Without a name it is ordinary state.
 */
export function useKeptState<Value>(
  name: string | undefined,
  initial: Value,
): [Value, Dispatch<SetStateAction<Value>>] {
  const { kept } = useData();
  const [value, setValue] = useState(() =>
    name !== undefined && kept.has(name) ? (kept.get(name) as Value) : initial,
  );
  useEffect(() => {
    if (name !== undefined) kept.set(name, value);
  }, [kept, name, value]);
  return [value, setValue];
}
