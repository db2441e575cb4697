import { Anchor, SimpleGrid, Text } from "@mantine/core";
import { Link } from "react-router";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import type { Tone } from "@/components/badges";
import { Panel } from "@/components/Page";
import { Loaded } from "@/components/states";

import { type Search, type View, filterFor, listPath, parentFor, views } from "./search";

const figures: { show?: View; tone?: Tone }[] = [
  {},
  { show: "failing", tone: "bad" },
  { show: "drifted", tone: "warn" },
  { show: "violating", tone: "warn" },
];

/** ClusterHealth counts the clusters that a search finds, and those of them that need someone. */
export function ClusterHealth({ within }: { within: Search }) {
  const query = useApi(["summarizeClusters", "health", within], (options) =>
    Promise.all(
      figures.map(({ show }) =>
        client.summarizeClusters(parentFor(within), { ...options, filter: filterFor({ ...within, show }) }),
      ),
    ),
  );
  return (
    <Panel title="Clusters">
      <Loaded query={query}>
        {(summaries) => (
          <SimpleGrid cols={4} spacing="xs">
            {figures.map(({ show, tone }, index) => {
              const clusters = summaries[index]?.groups?.[0]?.clusters ?? 0;
              return (
                <Anchor key={show ?? "all"} component={Link} to={listPath({ ...within, show })} data-tone={tone}>
                  <Text
                    fz={26}
                    fw={600}
                    lh={1.25}
                    c={tone && clusters > 0 ? "var(--tone)" : "var(--mantine-color-text)"}
                  >
                    {clusters.toLocaleString("en")}
                  </Text>
                  <Text fz="xs" c="dimmed">
                    {show ? views[show].label : "In all"}
                  </Text>
                </Anchor>
              );
            })}
          </SimpleGrid>
        )}
      </Loaded>
    </Panel>
  );
}
