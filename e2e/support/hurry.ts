import type { Locator, Page } from "@playwright/test";

/**
 * Clicks twice in one place, the second time as soon as `changed` has happened, so that it meets whatever the first
 * click has brought there. A touch screen counts the two as separate clicks, and a mouse as a double click.
 */
export async function clickTwice(target: Locator, changed: () => Promise<unknown>, clickCount = 2) {
  const { mouse } = target.page();
  await target.click();
  await changed();
  await mouse.down({ clickCount });
  await mouse.up({ clickCount });
}

/** Lets the next write reach the broker, and drops its answer. */
export function loseNextAnswer(page: Page) {
  let lost = false;
  return page.route(
    ({ pathname }) => !/^\/(api|_next)\//.test(pathname),
    async (route) => {
      if (lost || route.request().method() !== "POST") return route.fallback();
      lost = true;
      await route.fetch();
      await route.abort();
    },
  );
}

/** Counts the writes that the page sends from now on. */
export function countWrites(page: Page) {
  let writes = 0;
  page.on("request", (request) => request.method() === "POST" && writes++);
  return () => writes;
}

/** Holds back writes until the function that this gives is called. */
export async function holdWrites(page: Page) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(
    ({ pathname }) => !/^\/(api|_next)\//.test(pathname),
    async (route) => {
      if (route.request().method() === "POST") await released;
      await route.fallback();
    },
  );
  return release;
}

/** Whether the browser would now ask before a reload. */
export const asksBeforeReload = (page: Page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
