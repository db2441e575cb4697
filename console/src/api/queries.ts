import { QueryClient, type QueryKey, type UseQueryResult, useQuery } from "@tanstack/react-query";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: Pick<ApiOptions, "about" | "live">;
  }
}

export const queryClient = new QueryClient({
  // The SDK tries again by itself, and says when the network is down.
  defaultOptions: { queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false } },
});

/** Some things change without an event, such as the time of the last sync. */
const quietRefreshMs = 60_000;

export interface ApiOptions {
  /** The name of a resource. Only events of it, or of what is above or under it, cause a new read. */
  about?: string;
  /** False keeps the first answer. It is for calls that reach a platform. */
  live?: boolean;
  enabled?: boolean;
  /** Shows the last answer while that of a new key loads. */
  keepPrevious?: boolean;
}

/** Reads from the API, and reads again when the watch reports a change. `key` holds all that `read` depends on. */
export function useApi<Answer>(
  key: QueryKey,
  read: (options: { signal: AbortSignal }) => Promise<Answer>,
  { about, live = true, enabled, keepPrevious }: ApiOptions = {},
): UseQueryResult<Answer> {
  return useQuery<Answer>({
    queryKey: key,
    queryFn: ({ signal }) => read({ signal }),
    meta: { about, live },
    enabled,
    placeholderData: keepPrevious ? (previous) => previous : undefined,
    refetchInterval: live && quietRefreshMs,
  });
}

/** Reads again what may have changed with these resources, or everything. */
export async function refresh(targets?: string[]): Promise<void> {
  // A read under way may have begun before the change, so it ends first.
  await queryClient.refetchQueries(
    { fetchStatus: "fetching", predicate: ({ meta }) => meta?.live === true },
    { cancelRefetch: false },
  );
  await queryClient.invalidateQueries({
    predicate: ({ meta: { about, live } = {} }) =>
      live === true && (!about || !targets || targets.some((target) => related(target, about))),
  });
}

function related(a: string, b: string): boolean {
  return a === "root" || `${a}/`.startsWith(`${b}/`) || b.startsWith(`${a}/`);
}

/** Gathers every page of a list that is known to be short, such as a cluster's pools. */
export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) {
    all.push(item);
  }
  return all;
}
