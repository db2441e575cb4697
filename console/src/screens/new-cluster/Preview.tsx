import { type Blueprint, type Cluster, FleetgateError, type NodePool, type Stored } from "@fleetgate/client";
import { Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { Labels } from "@/components/badges";
import { Facts } from "@/components/Page";
import { Loaded } from "@/components/states";
import { formatDuration, parseDuration } from "@/lib/duration";
import { idOf, projectOf } from "@/lib/names";
import { count, sentence } from "@/lib/words";

import { type Draft, parametersOf } from "./draft";

const typingPauseMs = 300;

/** Preview shows the cluster that a blueprint gives for what has been typed so far. */
export function Preview({ blueprint, draft }: { blueprint: Stored<Blueprint>; draft: Draft }) {
  const [{ id, parameters }] = useDebouncedValue(draft, typingPauseMs);
  const { name, revision } = blueprint;
  const rendering = useApi(
    ["renderBlueprint", name, revision, id, parameters],
    (options) => {
      const body = { revision, clusterId: id.trim(), parameters: parametersOf(blueprint, parameters) };
      return client[projectOf(name) ? "renderBlueprint" : "renderRootBlueprint"](name, body, options);
    },
    { live: false, keepPrevious: true },
  );
  if (rendering.error instanceof FleetgateError && rendering.error.status === "INVALID_ARGUMENT") {
    const fields = rendering.error.violations.map(({ field }) => sentence(field.split(".").at(-1)));
    return <Text c="dimmed">Fill in or correct these to see a preview: {fields.join(", ")}.</Text>;
  }
  const given = { ttl: parseDuration(draft.ttl), provider: draft.provider, location: draft.location };
  return (
    <Loaded query={rendering}>
      {({ cluster = {} }) => <Outline cluster={{ ...given, ...cluster, ttl: given.ttl ?? cluster.ttl }} />}
    </Loaded>
  );
}

/** Outline shows the main facts of a cluster that does not exist yet. */
function Outline({ cluster }: { cluster: Cluster }) {
  const { provider, location, version, labels, ttl, deletionProtection, initialNodePools = {} } = cluster;
  const pools = Object.entries(initialNodePools).map(([id, pool]) => (
    <div key={id}>{[id, sizeOf(pool)].filter(Boolean).join(": ")}</div>
  ));
  return (
    <Facts>
      {{
        Where: [idOf(provider), location].filter(Boolean).join(", "),
        Version: version ?? "The platform's default",
        "Node pools": pools.length > 0 && pools,
        Labels: labels && <Labels labels={labels} />,
        "Deleted after": formatDuration(ttl),
        "Deletion protection": deletionProtection && "On",
      }}
    </Facts>
  );
}

function sizeOf({ autoscaling, nodeCount }: NodePool): string | false {
  if (autoscaling) {
    return `${autoscaling.minNodeCount ?? 0} to ${count(autoscaling.maxNodeCount ?? 0, "node")}`;
  }
  return nodeCount !== undefined && count(nodeCount, "node");
}
