import { createCluster, expect, expectAccessible, test } from "./harness";
import { button, confirm, expectDenied, open, simulate } from "./harness/steps";

test("an admin makes a project, sets its quota, and grants and revokes a role", async ({ page, api, project }) => {
  const id = `${project.split("/")[1]}-new`;
  const name = `projects/${id}`;
  await page.goto("projects");
  const dialog = await open(page, "New project");
  await dialog.getByLabel("Id").fill("Not an id");
  await button(dialog, "Review").click();
  await expect(dialog.getByLabel("Id")).toHaveAttribute("aria-invalid", "true");
  await dialog.getByLabel("Id").fill(id);
  await button(dialog, "Review").click();
  await confirm(dialog, "Create");

  await open(page, "Change quota");
  await dialog.getByLabel("Most clusters").fill("0");
  await dialog.getByLabel("Most nodes").fill("10");
  await button(dialog, "Review").click();
  await confirm(dialog, "Save");
  await expect(page.getByRole("region", { name: "Quota" })).toContainText("0 of 10");
  await open(page, "Change quota");
  await dialog.getByLabel("Most nodes").clear();
  await button(dialog, "Review").click();
  await confirm(dialog, "Save");
  expect((await api.getProject(name)).quota).toEqual({ maxClusters: 0 });

  await open(page, "Grant a role");
  await dialog.getByLabel("To", { exact: true }).selectOption("Group");
  await dialog.getByRole("textbox", { name: "Name" }).fill("shop-devs");
  await dialog.getByRole("radio", { name: "Editor" }).check();
  await dialog.getByLabel("Lasts for").selectOption("4 hours");
  await dialog.getByLabel("Only where").fill("env ==");
  await button(dialog, "Review").click();
  await button(dialog, "Grant").click();
  await expect(dialog.getByLabel("Only where")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);
  await dialog.getByLabel("Only where").fill('resource.labels.env == "dev"');
  await button(dialog, "Review").click();
  // What someone else grants meanwhile stays.
  const theirs = { role: "roles/fleetgate.viewer", members: ["group:shop-devs"] };
  await api.modifyPolicy(name, (policy) => void (policy.bindings = [theirs]));
  await confirm(dialog, "Grant");
  const { bindings } = await api.policy(name);
  expect(bindings).toMatchObject([theirs, { role: "roles/fleetgate.editor", members: ["group:shop-devs"] }]);
  expect(bindings?.[1]?.condition?.expression).toMatch(/^request\.time < .* && \(resource\.labels\.env == "dev"\)$/);
  await expectAccessible(page);

  await confirm(await open(page, "Revoke editor from group:shop-devs"), "Revoke");
  expect((await api.policy(name)).bindings).toEqual([theirs]);
});

test("an admin adds a provider, discovers a cluster in it and imports that", async ({ page, api, project }) => {
  const id = project.split("/")[1] ?? "";
  await simulate(page, `v1/projects/${id}/locations/europe-west1-b/clusters`, {
    cluster: { name: "legacy", initialNodeCount: 1 },
  });
  await page.goto("providers");
  const dialog = await open(page, "New provider");
  await dialog.getByLabel("Id").fill(id);
  const account = { gcp: { project: id, endpoint: process.env.SIMULATOR_URL }, allowedProjects: [project] };
  await dialog.getByLabel("Manifest").fill(JSON.stringify(account));
  await button(dialog, "Review").click();
  await confirm(dialog, "Create");

  await open(page, "Discover");
  await open(page, "Import legacy");
  await expect(dialog.getByLabel("Project").getByRole("option")).toHaveText(["Choose one", id]);
  await dialog.getByLabel("Project").selectOption(id);
  await button(dialog, "Review").click();
  await expect(dialog).toContainText(`It becomes ${id}/legacy`);
  await confirm(dialog, "Import");
  await expect(page.getByText("There is no cluster to import")).toBeVisible();
  await page.getByLabel("Only those to import").click();
  await expect(page.getByRole("link", { name: `${id}/legacy` })).toBeVisible();
  expect((await api.getCluster(`${project}/clusters/legacy`)).management?.mode).toBe("OBSERVE");
  await expectAccessible(page);
});

test.describe("a viewer", () => {
  test.use({ person: "viewer" });

  test("sees quota use and health, and may neither grant nor discover", async ({ page, api, project }) => {
    await api.updateProject(project, { quota: { maxNodes: 8 } });
    await createCluster(api, project, "web");
    await page.goto("projects");
    await expectDenied(page, "New project", "admin");
    await expect(page.getByRole("table", { name: "Projects" })).toBeVisible();
    await expectAccessible(page);

    await page.goto(project);
    await expect(page.getByRole("region", { name: "Quota" })).toContainText("2 of 8");
    await expect(page.getByRole("link", { name: "1 In all" })).toBeVisible();
    await expect(page.getByText("Only admins see who has a role")).toBeVisible();
    await expectDenied(page, "Grant a role", "admin");

    await page.goto("providers");
    await expect(page.getByRole("row", { name: "sim-gcp" })).toContainText("No problems");
    await expectAccessible(page);
    await page.getByRole("link", { name: "sim-gcp" }).click();
    await expectDenied(page, "Discover", "admin");
  });
});
