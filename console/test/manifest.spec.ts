import { expect, test } from "@playwright/test";

import { jsonPath, maskOf } from "@/lib/diff";
import { parseManifest, toYaml } from "@/lib/manifest";

const text = "version: 1.30\nlabels:\n  tier: 007\n  spot: true\nnodeCount: 3\n";
const resource = { version: "1.30", labels: { tier: "007", spot: "true" }, nodeCount: 3 };

test("a manifest means the same however it was pasted", () => {
  for (const variant of [
    text,
    `\ufeff${text}`,
    text.replaceAll("\n", "\r\n"),
    `---\n# Ours\n${text}`,
    JSON.stringify(resource, null, "\t"),
    toYaml(resource),
  ]) {
    expect(parseManifest(variant)).toEqual(resource);
  }
});

test("a mistake in a manifest names its cause", () => {
  for (const [mistake, message] of [
    [text.replace("  tier", "\u00a0\u00a0tier").replace("  spot", "\u00a0\u00a0spot"), /Line 3.*U\+00A0/],
    [text.replace("  tier", "\ttier"), /Line 3.*Tabs/],
    [`${text}version: 1.31`, /Line 6.*unique/],
    [`${text}---\n${text}`, /Line 6.*second document/],
    ["labels: &a {b: *a}", /alias/],
    ["", /one resource/],
    ["#".repeat(2 ** 20 + 1), /at most/],
  ] as const) {
    expect(() => parseManifest(mistake)).toThrow(message);
  }
});

test("the server's paths are spelt as in a manifest, and keep the keys of maps", () => {
  const paths = ["node_count", "gke.resource_labels.cost_center", "gke.some_map.`a_b.c_d`"];
  expect(paths.map(jsonPath)).toEqual(["nodeCount", "gke.resourceLabels.cost_center", "gke.someMap.`a_b.c_d`"]);
});

test("a mask names only what was edited", () => {
  const before = { labels: { a: "1", b: "2" }, finalizers: ["x"], autoscaling: { maxNodeCount: 3 } };
  expect(maskOf(before, before)).toBe("");
  expect(maskOf(before, { labels: { a: "1", "c.d/e": "3" }, finalizers: ["x", "y"] })).toBe(
    "labels.b,labels.`c.d/e`,finalizers,autoscaling",
  );
});
