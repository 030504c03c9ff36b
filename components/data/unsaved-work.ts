import { useEffect } from "react";

let isDiscarded = false;

/** Has the browser ask before it reloads or closes the page, if `isUnsaved` then says so. Returns how to stop that. */
export function askBeforeUnload(isUnsaved: () => boolean): () => void {
  const object = (event: Event): void => {
    if (!isDiscarded && isUnsaved()) event.preventDefault();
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

/** Loads another page without asking, for a user who has already agreed to lose their work. */
export function leaveUnasked(url: string): void {
  isDiscarded = true;
  location.assign(url);
}

/** While `unsaved`, Back and Forward stay on the page and call `onHeld`. Browsers let a second try through. */
export function useHoldBack(unsaved: boolean, onHeld: () => void): void {
  useEffect(() => {
    if (!unsaved || !("navigation" in window)) return;
    const hold = (event: NavigateEvent): void => {
      if (event.navigationType !== "traverse" || !event.cancelable) return;
      event.preventDefault();
      onHeld();
    };
    navigation.addEventListener("navigate", hold);
    return () => navigation.removeEventListener("navigate", hold);
  }, [unsaved, onHeld]);
}
