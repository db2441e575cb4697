import type { ClusterGroup } from "@fleetgate/client";
import { Anchor, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { Loaded } from "@/components/states";
import { idOf } from "@/lib/names";
import { withSearch } from "@/lib/url";
import { compareVersions, minorOf } from "@/lib/versions";
import { count, platformName } from "@/lib/words";

import type { Draft } from "./draft";
import { clustersIn, useMatches, useStageSize } from "./matches";

/** Selection shows which clusters a draft would cover now. */
export function Selection({ draft, children }: { draft: Draft; children: ReactNode }) {
  const { parent, filter, stages } = draft;
  const { query, clusters = 0, mistake } = useMatches(parent, filter, "kind,status.version");
  const leftOver = useStageSize(draft, stages.length) ?? 0;
  return (
    <Panel title="Selection">
      <Stack gap="md">
        {mistake ? (
          <Text c="dimmed">Correct the filter to see what it matches.</Text>
        ) : (
          <Loaded query={query}>
            {({ groups = [], truncated }) => (
              <>
                <Group justify="space-between" align="baseline">
                  <Text component="output" fz={22} fw={600}>
                    {truncated && "Over "}
                    {count(clusters, "cluster")}
                  </Text>
                  <Anchor
                    component={Link}
                    target="_blank"
                    // Without it, the new tab would not inherit the token.
                    rel="opener"
                    to={withSearch("/clusters", { filter, project: idOf(parent) })}
                  >
                    List them
                  </Anchor>
                </Group>
                <Platforms groups={groups} />
              </>
            )}
          </Loaded>
        )}
        {leftOver > 0 && (
          <Notice tone="warn">
            No stage takes {count(leftOver, "cluster")}. Leave the last stage without a filter to take the rest.
          </Notice>
        )}
        {children}
      </Stack>
    </Panel>
  );
}

function Platforms({ groups }: { groups: ClusterGroup[] }) {
  const platforms = [...new Set(groups.map(({ values }) => values?.kind))].map((kind) => {
    const own = groups.filter(({ values }) => values?.kind === kind);
    const minors = [...new Set(own.flatMap(({ values }) => minorOf(values?.["status.version"]) || []))];
    return { kind, size: clustersIn(own), minors: minors.toSorted(compareVersions) };
  });
  return (
    platforms.length > 0 && (
      <Stack gap={6} fz={13}>
        {platforms
          .toSorted((a, b) => b.size - a.size)
          .map(({ kind, size, minors }) => (
            <Group key={kind} gap="xs" wrap="nowrap">
              <Text inherit flex={1}>
                {platformName(kind)}
              </Text>
              <Text inherit c="dimmed">
                {minors.length > 1 ? `${minors[0]} to ${minors.at(-1)}` : minors}
              </Text>
              <Text inherit fw={600} miw={32} ta="right">
                {size}
              </Text>
            </Group>
          ))}
      </Stack>
    )
  );
}
