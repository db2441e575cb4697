import { type ClusterGroup, FleetgateError } from "@fleetgate/client";
import { useDebouncedValue } from "@mantine/hooks";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { allOf } from "@/lib/filter";

import type { Draft } from "./draft";

const typingPauseMs = 300;

export function clustersIn(groups: ClusterGroup[] = []): number {
  return groups.reduce((sum, { clusters = 0 }) => sum + clusters, 0);
}

/** Counts the clusters that a filter matches, as it is typed. `mistake` says what is wrong with the filter. */
export function useMatches(parent: string, typed: string, groupBy?: string) {
  const [filter] = useDebouncedValue(typed.trim(), typingPauseMs);
  const query = useApi(
    ["summarizeClusters", "matches", parent, filter, groupBy],
    (options) => client.summarizeClusters(parent || "projects/-", { ...options, filter, groupBy }),
    { keepPrevious: true },
  );
  const { data, error } = query;
  const violations = error instanceof FleetgateError ? error.violations : [];
  return {
    query,
    clusters: data && !error ? clustersIn(data.groups) : undefined,
    mistake: violations.find(({ field }) => field === "filter")?.description,
  };
}

/**
 * Counts the clusters that a stage takes: those that it matches, and no earlier stage does.
 * For the index after the last stage, it counts those that are left over.
 */
export function useStageSize({ parent, filter, stages }: Draft, index: number): number | undefined {
  const earlier = stages.slice(0, index).map((stage) => stage.filter.trim());
  const own = allOf(filter.trim(), stages[index]?.filter.trim(), ...earlier.map((each) => each && `NOT (${each})`));
  const { clusters } = useMatches(parent, own);
  return earlier.includes("") ? 0 : clusters;
}
