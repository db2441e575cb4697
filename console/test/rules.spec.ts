import { createCluster, expect, expectAccessible, test } from "./harness";
import { button, confirm, expectDenied, open } from "./harness/steps";

const blueprint = {
  parameters: { team: { type: "STRING", defaultValue: "shop" } },
  cluster: { labels: { team: "${params.team}" } },
} as const;

test("an admin writes a guardrail, sees who breaks it, exempts them and deletes it", async ({ page, api, project }) => {
  const id = project.split("/")[1];
  await createCluster(api, project, "web");
  await page.goto(`guardrails?project=${id}`);
  const dialog = await open(page, "New guardrail");
  await dialog.getByLabel("Id").fill("owned");
  const rule = dialog.getByRole("textbox", { name: "Rule" });
  await rule.fill("owner in");
  await button(dialog, "Review").click();
  await expect(rule).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);
  await rule.fill('"owner" in cluster.labels');
  await button(dialog, "Review").click();
  await expect(dialog).toContainText("1 cluster would break it");
  await confirm(dialog, "Create");
  await expect(page.getByRole("table", { name: "What breaks it" })).toContainText(`${id}/web`);

  // Someone else's edit is shown and kept, and so is the input.
  const name = `${project}/guardrails/owned`;
  await open(page, "Edit");
  await dialog.getByLabel("Enforcement").selectOption("WARN");
  await api.updateGuardrail(name, { message: "Name an owner." });
  await button(dialog, "Review").click();
  await expect(dialog.getByRole("list", { name: "Changes" })).toContainText("Name an owner.");
  await button(dialog, "Review").click();
  await confirm(dialog, "Save");
  expect(await api.getGuardrail(name)).toMatchObject({ enforcement: "WARN", message: "Name an owner." });

  await open(page, `Exempt ${id}/web`);
  await dialog.getByLabel("Why it is exempt").fill("Handed over soon");
  await dialog.getByLabel("Lasts for").selectOption("1 week");
  await button(dialog, "Review").click();
  await confirm(dialog, "Exempt");
  await expect(page.getByRole("table", { name: "Exemptions" })).toContainText("in 7 days");
  await expect(page.getByText("Nothing that you can see breaks it")).toBeVisible();
  await expectAccessible(page);
  await confirm(await open(page, `End the exemption of ${id}/web`), "End it");
  await expect(page.getByRole("table", { name: "What breaks it" })).toBeVisible();

  await open(page, "Delete");
  await expect(button(dialog, "Delete")).toBeDisabled();
  await dialog.getByLabel("Type owned to confirm").fill("owned");
  await confirm(dialog, "Delete");
  await expect(page).toHaveURL(/\/console\/guardrails$/);
  expect((await api.listGuardrails(project)).guardrails).toBeUndefined();
});

test("an admin writes and edits a blueprint, and sees who is behind", async ({ page, api, project }) => {
  await page.goto(`blueprints?project=${project.split("/")[1]}`);
  const dialog = await open(page, "New blueprint");
  await dialog.getByLabel("Id").fill("small");
  await button(dialog, "Review").click();
  await confirm(dialog, "Create");
  await createCluster(api, project, "web", { blueprint: { name: `${project}/blueprints/small` } });

  await open(page, "Edit");
  const manifest = dialog.getByLabel("Manifest");
  await manifest.fill((await manifest.inputValue()).replace("max: 5", "max: 9").replace("west4-a", "west4-b"));
  await button(dialog, "Review").click();
  await expect(dialog.getByRole("list", { name: "Changes" })).toContainText(/cluster\.location.*europe-west4-b/);
  await confirm(dialog, "Save");
  await expect(page.getByRole("row", { name: "/web" })).toContainText("Behind");
  await expect(page.getByRole("row", { name: /^nodes/ })).toContainText("up to 9");
  await expect(button(page, "Delete")).toHaveAttribute("aria-description", "It is used by 1 cluster.");
  await expectAccessible(page);

  await page.getByRole("combobox", { name: "Revision" }).selectOption("1");
  await expect(page.getByRole("row", { name: /^nodes/ })).toContainText("up to 5");
});

test.describe("a viewer", () => {
  test.use({ person: "viewer" });

  test("sees who breaks and uses each rule, and may change none", async ({ page, api, project }) => {
    const id = project.split("/")[1];
    const { name } = await api.createBlueprint(project, blueprint, { blueprintId: "team" });
    const guardrail = { appliesTo: "NODE_POOL", expression: "maxNodes <= 1", enforcement: "AUDIT" } as const;
    await api.createGuardrail(project, guardrail, { guardrailId: "tiny" });
    await createCluster(api, project, "web", { blueprint: { name } });

    await page.goto(`guardrails?project=${id}`);
    await expectDenied(page, "New guardrail", "admin");
    const broken = page.getByRole("row", { name: `${id}/tiny` }).getByRole("link", { name: "1 node pool" });
    await expect(broken).toBeVisible();
    await expectAccessible(page);
    await broken.click();
    await expect(page.getByRole("link", { name: `${id}/web/general` })).toBeVisible();
    await expectDenied(page, "Edit", "admin");

    await page.goto(`blueprints?project=${id}`);
    const used = page.getByRole("row", { name: `${id}/team` }).getByRole("link", { name: "1 cluster" });
    await expect(used).toBeVisible();
    await expectAccessible(page);
    await used.click();
    await expect(page.getByRole("link", { name: `${id}/web` })).toBeVisible();
    await expectDenied(page, "Edit", "admin");
  });
});
