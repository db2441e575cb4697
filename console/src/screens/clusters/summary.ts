import type { ClusterGroup } from "@fleetgate/client";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";

import { type Search, filterFor, listPath, parentFor } from "./search";

/** The versions, the menus and the totals all ask for these groups, so that one call serves them. */
export const byRelease = "kind,status.version";

/** Counts the clusters that the list would show for a search, in groups if `groupBy` names fields. */
export function useSummary(search: Search, groupBy?: string) {
  return useApi(["summarizeClusters", listPath(search), groupBy], (options) =>
    client.summarizeClusters(parentFor(search), { ...options, filter: filterFor(search), groupBy }),
  );
}

export function total(groups: ClusterGroup[] | undefined, of: "clusters" | "nodes" = "clusters"): number {
  return (groups ?? []).reduce((sum, group) => sum + (group[of] ?? 0), 0);
}
