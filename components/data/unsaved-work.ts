import { useEffect } from "react";

/** Has the browser ask before it reloads or closes the page, if `isUnsaved` then says so. Returns how to stop that. */
export function askBeforeUnload(isUnsaved: () => boolean): () => void {
  const object = (event: Event): void => {
    if (isUnsaved()) event.preventDefault();
  };
  addEventListener("beforeunload", object);
  return () => removeEventListener("beforeunload", object);
}

/** For work that is lost with its component. `useKeptState` guards work that outlasts it. */
export function useUnsavedWork(unsaved: boolean): void {
  useEffect(() => askBeforeUnload(() => unsaved), [unsaved]);
}

export function hasUnsavedWork(): boolean {
  return !dispatchEvent(new Event("beforeunload", { cancelable: true }));
}
