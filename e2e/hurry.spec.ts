import { groupPath } from "../test/support/broker.ts";
import { button, field, tab } from "./support/controls.ts";
import { expect, expectAccessible, test } from "./support/fixtures.ts";
import { clickTwice, countWrites, loseNextAnswer } from "./support/hurry.ts";
import { deadLetters } from "./support/traffic.ts";

test("a double click, a held Enter and another try after a lost answer each take effect once", async ({
  page,
  api,
}) => {
  const [id] = await deadLetters(api, "orders", "stock", 30, () => "Error: no");
  await page.goto("/topics/orders?tab=publish");
  const writes = countWrites(page);
  const publish = button(page, "Publish");
  const published = page.getByText(/Published message \d+/);
  await field(page, "Body").fill('{"order": 1}');
  await tab(page, "Settings").click();
  await tab(page, "Publish").click();
  await clickTwice(publish, () =>
    expect(publish)
      .toBeEnabled()
      .then(() => published.waitFor()),
  );
  await field(page, "Key").fill("held");
  for (let repeat = 0; repeat < 3; repeat++) {
    await page.keyboard.down("Enter");
    await expect.poll(writes).toBe(2);
    await expect(publish).toBeEnabled();
  }
  await page.keyboard.up("Enter");

  await loseNextAnswer(page);
  await field(page, "Key").fill("lost");
  await publish.click();
  await expect(page.getByText("may or may not have happened")).toBeVisible();
  await publish.click();
  await expect(page.getByText("nothing was done twice")).toBeVisible();
  await expect(published).toBeVisible();
  expect((await api.pull("orders", "stock")).map(({ key }) => key)).toEqual([undefined, "held", "lost"]);

  await page.goto(`/messages/${id}`);
  await clickTwice(button(page, "Archive"), () => button(page, "Restore").waitFor());
  await page.getByRole("link", { name: "Dead letters" }).click();
  await page.getByRole("heading", { name: "Dead letters" }).waitFor();
  await button(page, "Redrive").click();
  await button(page, "No limit").click();
  await button(page, "Try 10 first").dblclick();
  await expect(page.getByText("Paused after the first 10.")).toBeVisible();
  expect(await api.counts("orders", "stock")).toMatchObject({ pending: 10, dead: 19 });
  // Three publishes and a repeat, an archive, a preview and a start.
  expect(writes()).toBe(7);
});

test("a form keeps what was typed, says what it will do, and does not overwrite a colleague", async ({ page, api }) => {
  await deadLetters(api, "orders", "stock", 3, () => "Error: no");
  const [{ fingerprint }] = (await api.get("/errors?topic=orders")).errors;
  const dialog = page.getByRole("dialog");
  await page.goto(`${groupPath("orders", "stock")}?tab=settings`);
  await field(page, "Retries").fill("5");
  await field(page, "Routing keys").fill("order*\na,b");
  await field(page, "First retry after").fill("2h");
  await field(page, "Delete the group when idle for").fill("10d");
  await field(page, "Forward to topic").fill("orders");
  // The warnings are pinned over the form, and must not hide the field that is being typed in.
  const isOnTop = (input: Element) => {
    const { x, bottom } = input.getBoundingClientRect();
    return document.elementFromPoint(x + 10, bottom - 5) === input;
  };
  await expect.poll(() => field(page, "Forward to topic").evaluate(isOnTop)).toBe(true);

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Dead letters" }).click();
  await button(page, "Unresolved").click();
  await dialog.getByLabel("Note").fill("Mine");
  await page.mouse.click(5, 5);
  await page.keyboard.press("Escape");
  await button(dialog, "Keep editing").click();
  await page.evaluate(() => history.back());
  await button(dialog, "Keep editing").click();
  await api.put(`/topics/orders/errors/${fingerprint}`, { note: "Theirs", status: "fixed" });
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText(/Someone else changed this.*Note: Theirs/);
  await expectAccessible(page);
  await button(dialog, "Save").click();
  await expect(page.getByRole("listitem")).toContainText(/Mine – admin.*Fixed/);

  await api.putGroup("orders", "stock", { maxRetries: 7, jitter: 0 });
  await page.goBack();
  await button(page, "Save").click();
  for (const risk of [
    "“order*” matches only",
    "“a,b” is one pattern",
    "every retry will wait 1h",
    "3 dead",
    "own topic",
  ])
    await expect(dialog).toContainText(risk);
  await button(dialog, "Save anyway").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText(/Someone else changed this.*Retries: 7/);
  expect(await api.get(groupPath("orders", "stock"))).toMatchObject({ maxRetries: 7, filter: null });
  await button(page, "Save").click();
  await button(dialog, "Save anyway").click();
  await expect(button(page, "Discard changes")).toBeHidden();
  await expect.poll(() => api.get(groupPath("orders", "stock"))).toMatchObject({ maxRetries: 5, jitter: 0 });
});
