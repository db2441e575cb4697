import { Anchor, SimpleGrid, Text } from "@mantine/core";
import { Link } from "react-router";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { allOf } from "@/lib/filter";
import { withSearch } from "@/lib/url";

import type { Tone } from "./badges";
import { Panel } from "./Page";
import { Loaded } from "./states";

export const failing = "state = DEGRADED OR state = MISSING OR state = FAILED";

const figures: { label: string; filter?: string; tone?: Tone }[] = [
  { label: "In all" },
  { label: "Failing", filter: failing, tone: "bad" },
  { label: "Drifted", filter: "drifted = true", tone: "warn" },
  { label: "In violation", filter: "violations:*", tone: "warn" },
];

/** ClusterHealth counts the clusters that match a filter, and those of them that need someone. */
export function ClusterHealth({ filter }: { filter: string }) {
  const query = useApi(["summarizeClusters", "health", filter], (options) =>
    Promise.all(
      figures.map(async (figure) => {
        const both = allOf(filter, figure.filter);
        const { groups } = await client.summarizeClusters("projects/-", { ...options, filter: both });
        return { label: figure.label, tone: figure.tone, both, clusters: groups?.[0]?.clusters ?? 0 };
      }),
    ),
  );
  return (
    <Panel title="Clusters">
      <Loaded query={query}>
        {(counted) => (
          <SimpleGrid cols={4} spacing="xs">
            {counted.map(({ label, tone, both, clusters }) => (
              <Anchor key={label} component={Link} to={withSearch("/clusters", { filter: both })} data-tone={tone}>
                <Text fz={26} fw={600} lh={1.25} c={tone && clusters > 0 ? "var(--tone)" : "var(--mantine-color-text)"}>
                  {clusters.toLocaleString("en")}
                </Text>
                <Text fz="xs" c="dimmed">
                  {label}
                </Text>
              </Anchor>
            ))}
          </SimpleGrid>
        )}
      </Loaded>
    </Panel>
  );
}
