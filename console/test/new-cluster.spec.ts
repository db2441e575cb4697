import type { Client } from "@fleetgate/client";

import { expect, expectAccessible, test } from "./harness";

const idOf = (name: string) => name.split("/")[1] ?? "";

function createBlueprint(api: Client, project: string) {
  const blueprint = {
    description: "<b>Small</b> & cheap",
    parameters: {
      team: { type: "STRING", pattern: "[a-z]+" },
      env: { type: "STRING", allowedValues: ["dev", "prod"], defaultValue: "dev" },
      maxNodes: { type: "INT", min: 1, max: 9, defaultValue: 2 },
      spot: { type: "BOOL", defaultValue: false },
    },
    cluster: {
      provider: "providers/sim-gcp",
      upstreamId: `${idOf(project)}-\${id}`,
      labels: { team: "${params.team}", env: "${params.env}" },
      gke: {},
      initialNodePools: { general: { nodeCount: "${params.maxNodes}", gke: { config: { spot: "${params.spot}" } } } },
    },
  } satisfies Parameters<Client["createBlueprint"]>[1];
  return api.createBlueprint(project, blueprint, { blueprintId: "small" });
}

test("a blueprint's form shows each error beside its field, and creates one cluster", async ({
  page,
  api,
  project,
}) => {
  const { name } = await createBlueprint(api, project);
  await api.createGuardrail(
    project,
    { expression: "maxNodes <= 5", message: "Five nodes are enough." },
    { guardrailId: "size" },
  );
  await page.goto(`new-cluster?blueprint=${name}`);
  await expect(page.getByText("<b>Small</b> & cheap")).toBeVisible();
  const field = (label: string) => page.getByRole("textbox", { name: label, exact: true });
  const [review, dialog] = [page.getByRole("button", { name: "Review" }), page.getByRole("dialog")];

  await field("Name").fill("web");
  await field("Location").fill("europe-west4-a");
  await field("Team").fill("Not Valid");
  await field("Max nodes").fill("10");
  await review.click();
  await expect(field("Team")).toBeFocused();
  await expect(field("Team")).toHaveAccessibleDescription(/\[a-z\]\+/);
  await expect(field("Max nodes")).toHaveAttribute("aria-invalid", "true");
  await expect(field("Name")).not.toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);

  await field("Team").fill("shop");
  await field("Max nodes").fill("6");
  await review.click();
  await expect(dialog).toContainText("Five nodes are enough.");
  await dialog.getByRole("button", { name: "Cancel" }).click();

  await field("Max nodes").fill("3");
  await page.reload();
  await expect(field("Team")).toHaveValue("shop");
  await page.getByRole("checkbox", { name: "Spot" }).check();
  await field("Delete after").fill("1d 12h");
  await expect(page.getByRole("region", { name: "Summary" })).toContainText(/general: 3 nodes.*1d 12h/);
  await field("Delete after").press("Enter");
  await expect(dialog.getByRole("list", { name: "Steps" })).toContainText("create the cluster");
  expect((await api.listClusters(project)).clusters).toBeUndefined();
  await dialog.getByRole("button", { name: "Create" }).dblclick();

  await expect(page).toHaveURL(new RegExp(`${project}/clusters/web$`));
  const cluster = await api.getCluster(`${project}/clusters/web`);
  expect(cluster.blueprint).toEqual({ name, revision: 1, parameters: { team: "shop", maxNodes: 3, spot: true } });
  expect(Date.parse(cluster.expireTime ?? "") - Date.parse(cluster.createTime ?? "")).toBe(36 * 3600_000);
  expect((await api.listOperations(project, { filter: "verb = create" })).operations).toHaveLength(1);
});

test("a manifest's errors name their lines", async ({ page, api, project }) => {
  await page.goto(`new-cluster?project=${idOf(project)}`);
  await page.getByRole("radio", { name: "A manifest" }).click();
  const [name, manifest] = [page.getByRole("textbox", { name: "Name" }), page.getByLabel("The cluster, in YAML")];
  const [review, dialog] = [page.getByRole("button", { name: "Review" }), page.getByRole("dialog")];

  await name.fill(idOf(project));
  for (const provider of ["sim-aws", "sim-azure", "sim-gcp"]) {
    await page.getByLabel("Example").selectOption({ label: provider });
    await review.click();
    await expect(dialog.getByRole("list", { name: "Steps" })).toBeVisible();
    await page.keyboard.press("Escape");
  }
  const example = await manifest.inputValue();
  const mistakes: [string, RegExp][] = [
    [example.replace("nodeCount: 2", "nodeCount: -1"), /Line 10: initial_node_pools.general.node_count/],
    [example.replace("machineType", "machine"), /Line 13: .*unknown field "machine"/],
    [`${example}labels: {}`, /Line 14: .*unique/],
    [`name: projects/other/clusters/x\n${example}`, /Line 1: name: is projects\/other/],
  ];
  for (const [text, error] of mistakes) {
    await manifest.fill(text);
    await review.click();
    await expect(manifest).toHaveAccessibleDescription(error);
  }
  await expectAccessible(page);

  await name.clear();
  await manifest.fill(`name: ${project}/clusters/${idOf(project)}\nttl: 3d\nversion: 1.33\n${example}`);
  await review.click();
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page).toHaveURL(new RegExp(`${project}/clusters/${idOf(project)}$`));
  expect(await api.getCluster(`${project}/clusters/${idOf(project)}`)).toMatchObject({
    kind: "GKE",
    version: "1.33",
    expireTime: expect.any(String),
  });

  await page.goBack();
  await name.fill(idOf(project));
  await manifest.fill(example);
  await review.click();
  await expect(name).toHaveAccessibleDescription(/already exists/);
});

test.describe("without the editor role on the project", () => {
  test.use({ person: "viewer" });

  test("creating is disabled, unless a grant covers the cluster's labels", async ({ page, api, project }) => {
    const { name } = await createBlueprint(api, project);
    await api.modifyPolicy(project, (policy) => {
      const condition = { title: "dev", expression: 'resource.labels.env == "dev"' };
      policy.bindings = [{ role: "roles/fleetgate.editor", members: ["user:viewer@example.com"], condition }];
    });
    await page.goto(`new-cluster?blueprint=${name}`);
    await expect(page.getByRole("button", { name: "Review" })).toHaveAccessibleDescription(/editor role/);
    await expect(page.getByRole("button", { name: "Review" })).toBeDisabled();

    await page.getByRole("textbox", { name: "Name" }).fill("web");
    await page.getByRole("textbox", { name: "Location" }).fill("europe-west4-a");
    await page.getByRole("textbox", { name: "Team" }).fill("shop");
    for (const [env, answer] of Object.entries({ prod: "You may not do this", dev: "create the cluster" })) {
      await page.getByRole("combobox", { name: "Env" }).selectOption(env);
      await page.getByRole("button", { name: "Check this cluster" }).click();
      await expect(page.getByRole("dialog")).toContainText(answer);
      await page.keyboard.press("Escape");
    }
  });
});
