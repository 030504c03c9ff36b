import { type RefCallback, useCallback } from "react";

const MARGIN_PX = 32;

/** For a form's footer that is pinned over its fields. It scrolls the focused field out from under the footer. */
export function usePinnedFooter(): RefCallback<HTMLElement> {
  return useCallback((footer: HTMLElement | null) => {
    const fields = footer?.closest("form")?.querySelector("fieldset");
    if (!footer || !fields) return;
    const uncover = (): void => {
      const field = document.activeElement;
      if (!field || !fields.contains(field)) return;
      const { top, bottom } = field.getBoundingClientRect();
      const covered = bottom - footer.getBoundingClientRect().top;
      // A field beyond the screen has been scrolled away from on purpose.
      if (covered > 0 && top < innerHeight) scrollBy(0, covered + MARGIN_PX);
    };
    const sizes = new ResizeObserver(uncover);
    sizes.observe(footer);
    fields.addEventListener("focusin", uncover);
    fields.addEventListener("input", uncover);
    return () => {
      sizes.disconnect();
      fields.removeEventListener("focusin", uncover);
      fields.removeEventListener("input", uncover);
    };
  }, []);
}
