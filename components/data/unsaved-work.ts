import { useEffect } from "react";

/** While it is true, the browser asks before it reloads or closes the page. */
export function useUnsavedWork(unsaved: boolean): void {
  useEffect(() => {
    if (!unsaved) return;
    const object = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", object);
    return () => removeEventListener("beforeunload", object);
  }, [unsaved]);
}

export function hasUnsavedWork(): boolean {
  return !dispatchEvent(new Event("beforeunload", { cancelable: true }));
}
