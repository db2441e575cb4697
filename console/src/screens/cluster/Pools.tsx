import type { Cluster, NodePool, Stored } from "@fleetgate/client";
import { Text } from "@mantine/core";
import { Layers } from "lucide-react";

import { DataTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { Empty } from "@/components/states";
import { idOf } from "@/lib/names";

import { ClusterTags } from "../clusters/ClusterTags";
import { PoolActions } from "./actions";

function describeSize({ status, autoscaling }: NodePool): string {
  const now = status?.nodeCount ?? "–";
  return autoscaling ? `${now} (${autoscaling.minNodeCount ?? 0} to ${autoscaling.maxNodeCount})` : String(now);
}

export function Pools({ cluster, pools }: { cluster: Stored<Cluster>; pools: Stored<NodePool>[] }) {
  return (
    <Panel flush title="Node pools">
      <DataTable
        label="Node pools"
        rows={pools}
        empty={<Empty icon={Layers} title="This cluster has no node pools" />}
        columns={[
          {
            header: "Name",
            cell: (pool) => (
              <>
                <Text fw={500}>{idOf(pool.name)}</Text>
                <Text component="div" hiddenFrom="sm" c="dimmed" fz="xs">
                  {pool.status?.version}
                  <ClusterTags resource={pool} />
                </Text>
              </>
            ),
          },
          { header: "State", from: "sm", cell: (pool) => <ClusterTags resource={pool} /> },
          { header: "Version", from: "sm", cell: ({ status }) => status?.version ?? "–" },
          { header: "Nodes", cell: describeSize },
          { header: "", cell: (pool) => <PoolActions pool={pool} cluster={cluster} /> },
        ]}
      />
    </Panel>
  );
}
