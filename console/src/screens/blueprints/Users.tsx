import type { Blueprint, Cluster, Stored } from "@fleetgate/client";
import { Group } from "@mantine/core";
import { Boxes, Milestone } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { anyProject } from "@/api/permissions";
import { ActionButton } from "@/components/ActionButton";
import { Labels, StateBadge, Tag } from "@/components/badges";
import { Faint } from "@/components/Cell";
import { Value } from "@/components/Changes";
import { type Column, PagedTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { jsonPath } from "@/lib/diff";
import { quote } from "@/lib/filter";
import { idOf, parentOf } from "@/lib/names";
import { withSearch } from "@/lib/url";

/** Users lists the clusters that were made from a blueprint. */
export function Users({ blueprint }: { blueprint: Stored<Blueprint> }) {
  const filter = `blueprint.name = ${quote(blueprint.name)}`;
  const paging = usePaging(
    ["listClusters", "users", blueprint.name],
    (page) => client.listClusters(parentOf(blueprint.name) || "projects/-", { ...page, filter }),
    (answer) => answer.clusters,
    { pageSize: 10 },
  );
  const columns: Column<Cluster>[] = [
    { header: "Cluster", cell: ({ name }) => <ResourceLink name={name} /> },
    { header: "State", from: "sm", cell: ({ state }) => <StateBadge state={state} /> },
    {
      header: "Revision",
      cell: ({ blueprint: used }) => (
        <Group gap="xs" wrap="nowrap">
          {used?.revision}
          {used?.revision !== blueprint.revision && <Tag tone="warn">Behind</Tag>}
        </Group>
      ),
    },
    {
      header: "Parameters",
      from: "md",
      cell: ({ blueprint: { parameters = {} } = {} }) => (
        <Labels labels={Object.fromEntries(Object.entries(parameters).map(([key, value]) => [key, String(value)]))} />
      ),
    },
    {
      header: "Overrides",
      from: "md",
      cell: ({ status }) =>
        status?.overrides ? <Value value={status.overrides.map(jsonPath).join(", ")} /> : <Faint>None</Faint>,
    },
  ];
  return (
    <Panel
      title="Clusters made from it"
      flush
      actions={
        Boolean(paging.query.data?.items.length) && (
          <ActionButton
            size="xs"
            icon={Milestone}
            need={{ permission: "rollouts.create", on: parentOf(blueprint.name) || anyProject }}
            to={withSearch("/new-rollout", { filter, project: idOf(parentOf(blueprint.name)) })}
          >
            New rollout
          </ActionButton>
        )
      }
    >
      <PagedTable
        label="Clusters made from it"
        paging={paging}
        columns={columns}
        empty={<Empty icon={Boxes} title="No cluster that you can see uses it" />}
      />
    </Panel>
  );
}
