import { client } from "./client";
import { useApi } from "./queries";

/**
 * Counts the clusters that the person can get, by one field of the list's filter.
 * The function returns undefined while a count is not known.
 */
export function useClusterCounts(groupBy: string, filter = ""): (value: string) => number | undefined {
  const { data } = useApi(["summarizeClusters", "counts", groupBy, filter], (options) =>
    client.summarizeClusters("projects/-", { ...options, groupBy, filter }),
  );
  return (value) => {
    const group = data?.groups?.find(({ values }) => values?.[groupBy] === value);
    return group?.clusters ?? (data && !data.truncated ? 0 : undefined);
  };
}
