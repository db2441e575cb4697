import type { Cluster, NodePool } from "@fleetgate/client";

import { StateBadge, Tag } from "@/components/badges";
import { Time } from "@/components/Time";
import { count } from "@/lib/words";

import classes from "./clusters.module.css";

/** ClusterTags shows the state of a cluster or pool, and whatever else about it deserves a look. */
export function ClusterTags({ resource }: { resource: Cluster | NodePool }) {
  const { state, reconciling, management, status: { drift, violations } = {} } = resource;
  return (
    <div className={classes.tags}>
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
    </div>
  );
}
