import { expect, expectAccessible, test } from "./harness";

test("the menu works by keyboard at a phone's width", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("no-such-page");
  await expect(page.getByText("There is no such page")).toBeVisible();

  await page.getByRole("button", { name: "Menu" }).press("Enter");
  await expect(page.getByRole("dialog").getByText("Live", { exact: true })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("link", { name: "Overview" }).press("Enter");
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  await expect(page.getByRole("dialog")).toBeHidden();
});
