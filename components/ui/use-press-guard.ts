import { type MouseEvent, useEffect, useState } from "react";

/** Nobody reads a button and presses it sooner than this after it has changed. */
const REACTION_MS = 400;

interface PressGuard {
  waiting: boolean;
  refuses(event: MouseEvent): boolean;
}

/**
 * For a button that writes, which is one whose `busy` is given. It takes no press while it is busy or just after, and
 * no click just after it has appeared: that click was aimed at what stood there before. Typing ends the wait.
 */
export function usePressGuard(busy: boolean | undefined): PressGuard {
  const [wait, setWait] = useState<"appeared" | "busy" | null>(busy === undefined ? null : "appeared");
  if (busy && wait !== "busy") setWait("busy");
  useEffect(() => {
    if (busy || !wait) return;
    const end = (): void => setWait(null);
    const timer = setTimeout(end, REACTION_MS);
    document.addEventListener("input", end);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("input", end);
    };
  }, [busy, wait]);
  return {
    waiting: wait !== null,
    // `detail` counts the clicks in a row, and is 0 for a key.
    refuses: ({ detail }) => wait === "busy" || (busy !== undefined && detail > (wait === "appeared" ? 0 : 1)),
  };
}
