import { createCluster, expect, expectAccessible, test } from "./harness";
import { expectDenied, simulate } from "./harness/steps";

// The overview counts all that a person can see, so no other test may give the tenant a role.
test.use({ person: "tenant" });

test("the overview follows the fleet, and each figure leads to its list", async ({ page, api, project }) => {
  await api.modifyPolicy(project, (policy) => {
    policy.bindings = [{ role: "roles/fleetgate.viewer", members: ["user:tenant@example.com"] }];
  });
  const [web] = await Promise.all([
    createCluster(api, project, "web"),
    createCluster(api, project, "trial", { version: "1.34", ttl: "7200s", labels: { env: "dev" } }),
    createCluster(api, project, "batch", { version: "1.34" }),
  ]);
  await page.goto("");
  await expect(page.getByRole("link", { name: "3 clusters with 6 nodes" })).toBeVisible();
  await expect(page.getByRole("link", { name: /^Failing 0/ })).toBeVisible();
  await expectDenied(page, "New cluster", "editor");

  await simulate(page, `rehearsal/clusters/${web.upstreamId}:degrade`);
  await api.reconcileCluster(web.name, { mode: "REFRESH" });
  await api.createGuardrail(
    project,
    { expression: '"env" in cluster.labels', message: "Say which.", enforcement: "AUDIT" },
    { guardrailId: "env" },
  );
  await expect(page.getByRole("region", { name: "Failing now" })).toContainText("web");
  await expectAccessible(page);

  const names = page.getByRole("table", { name: "Clusters" }).getByRole("link");
  for (const [figure, listed] of [
    [/^Failing 1/, ["web"]],
    [/^In violation 2/, ["batch", "web"]],
    [/^Expiring 1/, ["trial"]],
    [/^GKE 1\.34: 2 clusters/, ["batch", "trial"]],
  ] as const) {
    await page.getByRole("link", { name: figure }).click();
    await expect(names).toHaveText([...listed]);
    await expectDenied(page, "Roll out to these", "operator");
    await page.goBack();
  }
});

test.describe("the list", () => {
  test.use({ person: "admin", colorScheme: "dark" });

  test("searches, filters and pages on the server, with its state in the URL", async ({ page, api, project }) => {
    const ids = Array.from({ length: 52 }, (_, index) => `c${String(index).padStart(2, "0")}`);
    const paused = {
      provider: "providers/sim-gcp",
      location: "europe-west4-a",
      gke: {},
      management: { mode: "PAUSED" as const },
    };
    const projectId = project.split("/")[1];
    await Promise.all(
      ids.map((clusterId) =>
        api.createCluster(
          project,
          { ...paused, upstreamId: `${projectId}-${clusterId}`, labels: { last: clusterId.slice(-1) } },
          { clusterId },
        ),
      ),
    );
    const names = page.getByRole("table", { name: "Clusters" }).locator("a");
    await page.goto(`clusters?project=${projectId}`);
    await expect(names).toHaveText(ids.slice(0, 50));

    await page.getByRole("button", { name: "Next" }).click();
    await expect(names).toHaveText(["c50", "c51"]);
    await page.reload();
    await expect(names).toHaveText(["c50", "c51"]);
    await expectAccessible(page);
    await page.getByRole("button", { name: "Previous" }).click();
    await expect(names).toHaveCount(50);
    await page.goBack();

    await page.getByLabel("Search by name").fill("C4");
    await expect(names).toHaveText(ids.slice(40, 50));
    await page.getByLabel("Filter", { exact: true }).fill("labels.last = 1 OR labels.last = 2");
    await page.getByLabel("Order").selectOption("name desc");
    await expect(names).toHaveText(["c42", "c41"]);
    await page.reload();
    await expect(names).toHaveText(["c42", "c41"]);
    await expect(page.getByText("2 clusters with")).toBeVisible();

    await page.getByLabel("Search by name").fill('" OR name = "\\');
    await expect(page.getByText("No cluster matches")).toBeVisible();
    await page.getByLabel("Filter", { exact: true }).fill("colour = red");
    await expect(page.getByRole("alert")).toContainText("colour");
  });
});
