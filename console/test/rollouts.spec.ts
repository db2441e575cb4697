import { rolloutPlanned } from "@fleetgate/client";
import type { Page } from "@playwright/test";

import { createCluster, expect, expectAccessible, test } from "./harness";

const idOf = (name: string) => name.split("/")[1] ?? "";

/** Clicks a button, and confirms the dialog that it opens. */
async function act(page: Page, button: string) {
  await page.getByRole("button", { name: button, exact: true }).click();
  await page.getByRole("dialog").getByLabel("Reason").press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("an upgrade is built, planned, started and steered to its end", async ({ page, api, project, request }) => {
  const fleet = Object.entries({ canary: "dev", web: "prod", old: "prod" });
  await Promise.all(fleet.map(([id, env]) => createCluster(api, project, id, { labels: { env } })));
  const stage = (id: string) => page.getByRole("listitem", { name: `Stage ${id}` });
  const row = (id: string) => page.getByRole("row").filter({ hasText: `/${id}` });
  const dialog = page.getByRole("dialog");

  await page.goto("rollouts");
  await page.getByRole("button", { name: "New rollout" }).click();
  await page.getByRole("textbox", { name: "Name", exact: true }).fill("spring");
  await page.getByRole("combobox", { name: "Project" }).selectOption(idOf(project));
  const [filter, selection] = [page.getByLabel("Cluster filter"), page.getByRole("region", { name: "Selection" })];
  await filter.fill("colour = red");
  await expect(filter).toHaveAccessibleDescription(/has no field "colour"/);
  await filter.fill("labels.env = prod");
  await expect(selection).toContainText("2 clusters");
  await filter.clear();
  await expect(selection).toContainText("3 clusters");

  await page.getByRole("textbox", { name: "Version" }).fill("1.34");
  await page.getByRole("button", { name: "Add a stage" }).click();
  const [first, second] = [page.getByRole("group", { name: "Stage 1" }), page.getByRole("group", { name: "Stage 2" })];
  await first.getByLabel("Stage name").fill("dev");
  await first.getByLabel("Stage filter").fill("labels.env = dev");
  await second.getByLabel("Stage name").fill("prod");
  await second.getByLabel("Approvers").fill("group:sre, admin@example.com");
  await expect(first).toContainText("1 cluster");
  await expect(second).toContainText("2 clusters");
  await page.getByRole("button", { name: "Review" }).click();
  await expect(second.getByLabel("Approvers")).toHaveAccessibleDescription(/must start with user:/);
  await expectAccessible(page);
  await second.getByLabel("Approvers").fill("group:sre, user:admin@example.com");
  await act(page, "Review");

  await expect(row("canary")).toContainText(/Pending.*to 1\.34.*Replaces nodes/);
  await request.post(`${process.env.SIMULATOR_URL}/rehearsal/clusters/${idOf(project)}-canary:fail`);
  await page.getByRole("button", { name: "Start" }).click();
  await expect(dialog).toContainText("Replaces nodes: 3 clusters");
  await dialog.getByLabel("Reason").fill("Spring cleaning");
  await dialog.getByRole("button", { name: "Start" }).dblclick();
  await expect(row("canary")).toContainText(/Failed.*did not become healthy/);
  await expect(stage("dev")).toContainText("Paused");
  await expectAccessible(page);

  await act(page, "Resume");
  await expect(stage("dev")).toContainText("Passed");
  await expect(stage("prod")).toContainText("Needs approval");
  await act(page, "Pause");
  await expect(stage("prod")).toContainText("Paused");
  await act(page, `Skip ${idOf(project)}/old`);
  await act(page, "Approve prod");
  await expect(stage("prod")).toContainText("Approved by admin@example.com");
  await act(page, "Resume");
  await expect(stage("prod")).toContainText(/Passed.*1 succeeded · 1 skipped/);

  await page.getByRole("combobox", { name: "State" }).selectOption("SKIPPED");
  await page.reload();
  await expect(page.getByRole("table", { name: "Clusters" }).getByRole("link")).toHaveText([`${idOf(project)}/old`]);
  const { clusters = [] } = await api.listClusters(project);
  expect(clusters.map(({ status }) => status?.version?.slice(0, 4))).toEqual(["1.34", "1.33", "1.34"]);
  const { events = [] } = await api.listEvents(project, { filter: `target = "${project}/rollouts/spring"` });
  expect(
    events.filter(({ reason, message }) => reason === "Spring cleaning" && message?.startsWith("RUNNING, was PLANNED")),
  ).toHaveLength(1);
});

test("a patch is planned, copied into a move to a blueprint, cancelled and deleted", async ({ page, api, project }) => {
  await createCluster(api, project, "web", { labels: { old: "yes" } });
  const blueprint = await api.createBlueprint(
    project,
    { cluster: { labels: { size: "small" } } },
    { blueprintId: "small" },
  );
  const name = page.getByRole("textbox", { name: "Name", exact: true });

  await page.goto(`new-rollout?project=${idOf(project)}&filter=labels.old:*`);
  await name.fill("relabel");
  await page.getByRole("radio", { name: "Set some fields" }).check();
  await page.getByLabel("Soak").fill("soon");
  await page.getByLabel("New values").fill("deletionProtection: true");
  await page.getByRole("button", { name: "Review" }).click();
  await expect(page.getByLabel("Soak")).toHaveAccessibleDescription(/must be a duration/);
  await page.getByLabel("Soak").fill("1h30m");
  await page.reload();
  await page.getByRole("button", { name: "Review" }).click();
  await expect(page.getByLabel("New values")).toHaveAccessibleDescription(/cannot be changed by a rollout/);
  await page.getByLabel("New values").fill("labels:\n  cost-center: 007\n  old: null");
  await act(page, "Review");
  await expect(page.getByText("Soaks for 1h 30m")).toBeVisible();
  expect(await api.getRollout(`${project}/rollouts/relabel`)).toMatchObject({
    filter: "labels.old:*",
    patch: { cluster: { labels: { "cost-center": "007" } }, updateMask: "labels.cost-center,labels.old" },
  });

  await page.getByRole("button", { name: "Copy" }).click();
  await name.fill("adopt");
  await page.getByRole("radio", { name: "Move to a blueprint" }).check();
  await page.getByRole("combobox", { name: "Blueprint" }).selectOption(blueprint.name);
  await act(page, "Review");
  await expect(page.getByRole("table", { name: "Clusters" })).toContainText("revision 1");
  expect((await api.getRollout(`${project}/rollouts/adopt`)).stages).toMatchObject([{ soak: "5400s" }]);
  await act(page, "Cancel rollout");

  await page.getByRole("main").getByRole("link", { name: "Rollouts" }).click();
  const link = (list: string, id: string) =>
    page.getByRole("table", { name: list }).getByRole("link", { name: `${idOf(project)}/${id}` });
  await expect(link("Open rollouts", "relabel")).toBeVisible();
  await expect(link("Ended rollouts", "adopt")).toBeVisible();
  await expectAccessible(page);
  await link("Ended rollouts", "adopt").click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByLabel("Type adopt to confirm").fill("adopt");
  await page.keyboard.press("Enter");
  await expect(link("Open rollouts", "relabel")).toBeVisible();
  await expect(link("Ended rollouts", "adopt")).toBeHidden();
});

test.describe("as a viewer", () => {
  test.use({ person: "viewer" });

  test("a rollout at the root can be read, and approved only where one is an approver", async ({
    page,
    api,
    project,
  }) => {
    await createCluster(api, project, "web", { labels: { env: "prod" } });
    const stages = [
      { id: "dev", filter: "labels.env = dev", approvers: ["group:sre"] },
      { id: "prod", approvers: ["domain:Example.com"] },
    ];
    const rollout = {
      description: "<img src=x>",
      filter: `project = ${idOf(project)}`,
      upgrade: { version: "1.34" },
      stages,
    };
    const { name } = await api.createRootRollout(rollout, { rolloutId: idOf(project) });
    await api.waitRollout(name, rolloutPlanned);

    await page.goto(name);
    await expect(page.getByText("<img src=x>")).toBeVisible();
    const reasons = {
      Start: /operator role/,
      "Cancel rollout": /operator role/,
      Delete: /operator role/,
      Skip: /operator role/,
      "Approve dev": /Only group:sre/,
    };
    for (const [button, reason] of Object.entries(reasons)) {
      await expect(page.getByRole("button", { name: button })).toHaveAccessibleDescription(reason);
      await expect(page.getByRole("button", { name: button })).toBeDisabled();
    }
    await act(page, "Approve prod");
    await expect(page.getByText("Approved by viewer@example.com")).toBeVisible();
    await api.cancelRootRollout(name, {});
    await expect(page.getByRole("listitem", { name: "Stage prod" })).toContainText("Not reached");

    await page.goto("new-rollout");
    await expect(page.getByRole("button", { name: "Review" })).toHaveAccessibleDescription(/operator role/);
  });
});
