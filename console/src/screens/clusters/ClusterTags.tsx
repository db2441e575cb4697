import type { Cluster, NodePool } from "@fleetgate/client";
import { Group } from "@mantine/core";

import { StateBadge, Tag } from "@/components/badges";
import { Time } from "@/components/Time";
import { count } from "@/lib/words";

/** ClusterTags shows the state of a cluster or pool, and whatever else about it deserves a look. */
export function ClusterTags({ resource }: { resource: Cluster | NodePool }) {
  const { state, reconciling, management, status: { drift, violations } = {} } = resource;
  return (
    <Group gap={4}>
      <StateBadge state={state} />
      {reconciling && state !== "CREATING" && state !== "DELETING" && <Tag tone="busy">Changing</Tag>}
      {drift && <Tag tone="warn">Drifted</Tag>}
      {violations && <Tag tone="warn">{count(violations.length, "violation")}</Tag>}
      {management?.mode === "OBSERVE" && <Tag>Observed only</Tag>}
      {management?.mode === "PAUSED" && <Tag>Paused</Tag>}
      {"expireTime" in resource && (
        <Tag>
          <span>
            Expires <Time value={resource.expireTime} />
          </span>
        </Tag>
      )}
    </Group>
  );
}
