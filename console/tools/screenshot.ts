import { join } from "node:path";

import { expect, test } from "@playwright/test";

import { startDev } from "../test/harness/server";

test.use({ deviceScaleFactor: 1.5, colorScheme: "light" });

test("write the README's picture of the demo", async ({ page }) => {
  const demo = await startDev("--demo");
  try {
    await page.goto(demo.url);
    await expect(page.getByText("Needs approval")).toBeVisible();
    await expect(page.getByText("Live", { exact: true })).toBeVisible();
    await page.waitForFunction(() => !document.querySelector(".mantine-Skeleton-root"));
    await page.screenshot({ path: join(import.meta.dirname, "../../docs/console.png") });
  } finally {
    await demo.stop();
  }
});
