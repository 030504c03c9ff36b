import { useEffect } from "react";

function drop(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * For the whole page. Enter that is held down counts once, and the second half of a double click does not reach a
 * button or link that the first half has brought under the pointer.
 */
export function useRepeatGuard(): void {
  useEffect(() => {
    let firstClicked: Element | null = null;
    const onClick = (event: MouseEvent): void => {
      const control = event.target instanceof Element ? event.target.closest("button, a, [role=menuitem]") : null;
      if (event.detail === 1) firstClicked = control;
      else if (event.detail > 1 && control && control !== firstClicked) drop(event);
    };
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) drop(event);
    };
    addEventListener("click", onClick, true);
    addEventListener("keydown", onKeyDown, true);
    return () => {
      removeEventListener("click", onClick, true);
      removeEventListener("keydown", onKeyDown, true);
    };
  }, []);
}
