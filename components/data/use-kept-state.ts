import { type Dispatch, type SetStateAction, useEffect, useState } from "react";
import { useData } from "./data-provider.tsx";

/**
 * State that is still there when the user comes back from another page of the console. It is kept in memory alone, so
 * while `isUnsaved` holds for it, the browser asks before a reload of any page. Without a name it is ordinary state.
 */
export function useKeptState<Value>(
  name: string | undefined,
  initial: Value,
  isUnsaved?: (value: Value) => boolean,
): [Value, Dispatch<SetStateAction<Value>>] {
  const { kept, unsavedChecks } = useData();
  const latest = (): Value => (name !== undefined && kept.has(name) ? (kept.get(name) as Value) : initial);
  const [value, setValue] = useState(latest);
  // It has no clean-up, since the check must outlast the component.
  useEffect(() => {
    if (name !== undefined && isUnsaved) unsavedChecks.set(name, () => isUnsaved(latest()));
  });
  if (name === undefined) return [value, setValue];
  // Not in an effect: a write may be answered when its form is hidden or gone, and runs none.
  const keep = (change: SetStateAction<Value>): void => {
    const next = change instanceof Function ? change(latest()) : change;
    kept.set(name, next);
    setValue(next);
  };
  return [value, keep];
}
