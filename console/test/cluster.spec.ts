import { readFile } from "node:fs/promises";

import { createCluster, expect, expectAccessible, test } from "./harness";
import { button, confirm, expectDenied, open, simulate } from "./harness/steps";

test("an upgrade shows its plan, and is one operation however it is clicked", async ({ page, api, project }) => {
  const cluster = await createCluster(api, project, "web");
  const dialog = page.getByRole("dialog");
  await page.goto(cluster.name);
  await open(page, "Upgrade");
  await expect(dialog.getByLabel("Version")).toHaveValue(/^1\.34\./);
  await dialog.getByRole("button", { name: "Review" }).dblclick();
  await expect(dialog).toContainText("Kubernetes API may be unavailable");
  await dialog.getByLabel("Reason").fill("Für CVE-1 <b>now</b>");
  await expectAccessible(page);

  // The server accepts the write, and its answer is lost each time that the SDK tries.
  await simulate(page, `rehearsal/clusters/${cluster.upstreamId}:hold`);
  const write = (url: URL) => url.searchParams.has("requestId");
  await page.route(write, (route) => route.fetch().then(() => route.abort()));
  await dialog.getByRole("button", { name: "Upgrade" }).dblclick();
  await expect(dialog).toContainText("There was no answer");
  await page.unroute(write);
  await confirm(dialog, "Upgrade");
  await expect(page.getByRole("button", { name: "Upgrade", exact: true })).toBeFocused();

  await expect(page.getByRole("region", { name: "Running operations" })).toContainText("Restarts the control plane");
  await simulate(page, `rehearsal/clusters/${cluster.upstreamId}:release`);
  await expect(page.getByRole("region", { name: "Details" })).toContainText("1.34.");
  expect((await api.listOperations(project, { filter: "verb = update" })).operations).toHaveLength(1);

  await page.getByRole("tab", { name: "History" }).click();
  await expect(page.getByText("Für CVE-1 <b>now</b>").first()).toBeVisible();
});

test("drift is settled both ways, and a resize meets the quota and a guardrail", async ({ page, api, project }) => {
  const cluster = await createCluster(api, project, "web");
  await api.updateProject(project, { quota: { maxNodes: 10 } });
  await api.createGuardrail(
    project,
    { expression: "maxNodes != 7", message: "Seven is unlucky." },
    { guardrailId: "seven" },
  );
  const dialog = page.getByRole("dialog");
  await page.goto(`${cluster.name}/nodePools/general`);
  const size = page.getByRole("table", { name: "Node pools" }).getByRole("cell").nth(3);

  // Drift comes first: just after a write of its own, fleetgate takes a differing read for a stale one.
  const drift = page.getByRole("region", { name: "Drift of the node pool general" });
  for (const [action, onPlatform] of [
    ["Keep the platform's values", 5],
    ["Restore the spec", 6],
  ] as const) {
    await expect(page.getByRole("region", { name: "Running operations" })).toBeHidden();
    await simulate(page, `v1/${cluster.status?.upstreamName}/nodePools/general:setSize`, { nodeCount: onPlatform });
    await expect(async () => {
      await button(page, "Read now").click();
      await expect(drift).toContainText(new RegExp(`nodeCount\\d${onPlatform}`), { timeout: 3000 });
    }).toPass();
    await open(page, action);
    await confirm(dialog, action);
    await expect(drift).toBeHidden();
    await expect(size).toHaveText("5");
    expect((await api.getNodePool(`${cluster.name}/nodePools/general`)).nodeCount).toBe(5);
  }

  await open(page, "Resize general");
  for (const [nodes, answer] of [
    ["11", "exceed the project's quota"],
    ["7", "Seven is unlucky."],
    ["8", "8 of 10 nodes"],
  ] as const) {
    await dialog.getByLabel("Nodes").fill(nodes);
    await button(page, "Review").click();
    await expect(dialog).toContainText(answer);
  }
  await confirm(dialog, "Resize");
  await expect(size).toHaveText("8");
});

test("an edit that meets another shows what changed, and both are kept", async ({ page, api, project }) => {
  const { name } = await createCluster(api, project, "web");
  const dialog = page.getByRole("dialog");
  const manifest = dialog.getByLabel("Manifest");
  await page.goto(name);
  await open(page, "Edit");
  const original = await manifest.inputValue();
  await manifest.fill(`${original}labels: {"not a key": x}`);
  await button(page, "Review").click();
  await expect(manifest).toHaveAccessibleDescription(/not a key/);

  const edited = `${original}description: <img src=x onerror=alert(1)>\nlabels: {example.com/tier: 1.30}`;
  await manifest.fill(edited);
  await button(page, "Review").click();
  await expect(dialog).toContainText("Nothing changes on the platform");
  await api.updateCluster(name, { labels: { team: "shop" } });
  await button(page, "Save").click();
  await expect(dialog.getByRole("status")).toContainText("labels.team");
  await expect(manifest).toHaveValue(edited);
  await button(page, "Review").click();
  await confirm(dialog, "Save");

  await expect(page.getByText("<img src=x onerror=alert(1)>")).toBeVisible();
  expect((await api.getCluster(name)).labels).toEqual({ team: "shop", "example.com/tier": "1.30" });
});

test("on a phone, an expiry is extended, and a delete takes the cluster's name", async ({ page, api, project }) => {
  const { name, expireTime = "" } = await createCluster(api, project, "trial", { ttl: "7200s" });
  await page.setViewportSize({ width: 390, height: 844 });
  await page.goto(name);
  const dialog = await open(page, "Extend expiry");
  await button(page, "A day longer").click();
  await button(page, "Review").click();
  await confirm(dialog, "Save");
  const hours = (Date.parse((await api.getCluster(name)).expireTime ?? "") - Date.parse(expireTime)) / 3_600_000;
  expect(hours).toBeCloseTo(24, 1);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await open(page, "Delete");
  await expect(dialog).toContainText("This cannot be undone");
  await dialog.getByLabel("Type trial to confirm").fill("tria");
  await expect(dialog.getByRole("button", { name: "Delete" })).toBeDisabled();
  await dialog.getByLabel("Type trial to confirm").fill("trial");
  await confirm(dialog, "Delete");
  await expect(page.getByText("does not exist, or no longer does")).toBeVisible();
  await expect(api.getCluster(name)).rejects.toMatchObject({ status: "NOT_FOUND" });
});

test("an open dialog keeps its input while the person signs in again", async ({ page, api, project }) => {
  await page.goto(project);
  const dialog = await open(page, "Edit");
  await dialog.getByRole("textbox").fill("description: Mine");
  await page.evaluate(() => sessionStorage.setItem("fleetgate.token", "stale"));
  await api.updateProject(project, { labels: { read: "again" } });
  await expect(dialog).toBeHidden();
  await page.getByLabel("Token").fill("admin");
  await button(page, "Use this token").click();
  await expect(dialog.getByRole("textbox")).toHaveValue("description: Mine");
});

test.describe("a viewer", () => {
  test.use({ person: "viewer" });

  test("sees the spec and gets a kubeconfig, and is told why they can change nothing", async ({
    page,
    api,
    project,
  }) => {
    const { name } = await createCluster(api, project, "web");
    await page.goto(name);
    for (const [action, role] of Object.entries({
      Upgrade: "operator",
      "Resize general": "operator",
      Edit: "editor",
      Delete: "editor",
      "Set expiry": "editor",
    })) {
      await expectDenied(page, action, role);
      await button(page, action).press("Enter");
    }
    await expect(page.getByRole("dialog")).toBeHidden();
    await expectAccessible(page);

    await open(page, "Kubeconfig");
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    expect(await readFile(await download.path(), "utf8")).toContain("gke-gcloud-auth-plugin");

    await page.getByRole("tab", { name: "Spec" }).click();
    await expect(page.getByRole("row", { name: /^version 1\.33 1\.33\.\d/ })).toBeVisible();
    await page.getByLabel("Show all that the platform reports").click();
    await expect(page.getByRole("row", { name: /^gke\.network not managed/ })).toBeVisible();
  });
});
