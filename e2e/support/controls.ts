import { expect, type Locator, type Page } from "@playwright/test";

export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true }).filter({ visible: true });
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const tab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true });
export const row = (page: Page, table: string, text: string | RegExp) =>
  page.getByRole("table", { name: table }).getByRole("row").filter({ hasText: text });

export async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

export async function addHeader(page: Page, name: string, value: string) {
  await button(page, "Add header").click();
  await fill(page, { "Name of header 1": name, "Value of header 1": value });
}

export async function save(page: Page) {
  await button(page, "Save").click();
  await expect(button(page, "Discard changes")).toBeHidden();
}

export async function isEndInSight(name: Locator) {
  await name.scrollIntoViewIfNeeded();
  return name.evaluate((element) => {
    const text = document.createRange();
    text.selectNodeContents(element);
    const { right, top, height } = text.getBoundingClientRect();
    return element.contains(document.elementFromPoint(right - 2, top + height / 2));
  });
}
