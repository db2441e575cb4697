import { createCluster, expect, expectAccessible, test } from "./harness";
import { button, confirm, expectDenied, open, simulate } from "./harness/steps";

const markup = "<img src=x> für OPS-7";

test("an admin follows an operation, cancels it, and finds that in the audit log", async ({ page, api, project }) => {
  const id = project.split("/")[1];
  const { name } = await createCluster(api, project, "web");
  await simulate(page, `rehearsal/clusters/${id}-web:hold`);
  await page.goto(`operations?project=${id}&state=unfinished`);
  await expect(page.getByText("No operation matches")).toBeVisible();

  await api.updateCluster(name, { version: "1.34" }, { reason: markup });
  const row = page.getByRole("row", { name: `Update ${id}/web` });
  await expect(row).toContainText("Running");
  await expect(row).toContainText(markup);
  await expectAccessible(page);

  // A second operation waits behind the first, so a cancel ends it at once.
  const queued = await api.updateNodePool(`${name}/nodePools/general`, { nodeCount: 3 });
  await page.getByRole("link", { name: `Update ${id}/web/general` }).click();
  const dialog = await open(page, "Cancel operation");
  await dialog.getByLabel("Reason").fill("Wrong pool");
  await button(dialog, "Cancel operation").dblclick();
  await expect(page.getByText("It was cancelled")).toBeVisible();
  const cancels = await api.listEvents(project, { filter: "type = CANCEL_REQUESTED" });
  expect(cancels.events).toMatchObject([{ operation: queued.name, reason: "Wrong pool" }]);

  await page.goBack();
  await row.getByRole("link").first().click();
  const steps = page.getByRole("list", { name: "Steps" });
  await expect(steps).toContainText("Running");
  await expectAccessible(page);
  await confirm(await open(page, "Cancel operation"), "Cancel operation");
  await expect(button(page, "Stop waiting")).toBeVisible();
  await simulate(page, `rehearsal/clusters/${id}-web:release`);
  await expect(steps).toContainText("Succeeded");

  await page.goto(`audit?project=${id}`);
  await page.getByLabel("Resource").fill("general");
  const events = page.getByRole("list", { name: "Events" });
  await expect(events).not.toContainText(markup);
  await page.reload();
  await expect(events.locator("> li").first()).toContainText(/admin@example\.com/);
  await expect(events).toContainText("Wrong pool");
  await expect(events).toContainText(/node_?count.*2.*3/i);
  await expectAccessible(page);
  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await expect(page.getByText("No event matches")).toBeVisible();
});

test.describe("a viewer", () => {
  test.use({ person: "viewer", colorScheme: "dark", viewport: { width: 390, height: 844 } });

  test("finds why an operation failed, and may not cancel", async ({ page, api, project }) => {
    const id = project.split("/")[1];
    const { name } = await createCluster(api, project, "web");
    await simulate(page, `rehearsal/clusters/${id}-web:fail`);
    await api.updateCluster(name, { version: "1.34" }, { reason: markup });

    await page.goto(`audit?project=${id}&show=failures`);
    await expect(page.getByRole("list", { name: "Events" })).toContainText(markup);
    await page.getByRole("link", { name: "Operation", exact: true }).click();
    await expect(page.getByRole("alert")).toContainText("did not become healthy");
    await expectDenied(page, "Cancel operation", "operator");
    await expectAccessible(page);
  });
});
