import type { QueryKey, UseQueryResult } from "@tanstack/react-query";
import { useLocation, useSearchParams } from "react-router";

import { type ApiOptions, useApi } from "./queries";

export interface Paging<Item> {
  query: UseQueryResult<{ items: Item[]; nextPageToken?: string }>;
  /** Each is set if there is such a page. */
  first?: () => void;
  previous?: () => void;
  next?: () => void;
}

interface PageRequest {
  pageToken: string;
  pageSize: number;
  signal: AbortSignal;
}

interface PagingOptions extends ApiOptions {
  pageSize?: number;
  /** The name of the token in the URL. A screen's second list needs its own, which ends in `Page`. */
  parameter?: "page" | `${string}Page`;
}

/** Reads one page of a list, whose token is in the URL. `items` picks them from the answer. */
export function usePaging<Answer extends { nextPageToken?: string }, Item>(
  key: QueryKey,
  list: (request: PageRequest) => Promise<Answer>,
  items: (answer: Answer) => Item[] | undefined,
  { pageSize = 50, parameter = "page", ...options }: PagingOptions = {},
): Paging<Item> {
  const [search, setSearch] = useSearchParams();
  const token = search.get(parameter) ?? "";
  // Tokens lead only forwards, so the way back is kept in the browser's history.
  const trails = useLocation().state as Record<string, string[]> | null;
  const trail = trails?.[parameter] ?? [];

  const read = async ({ signal }: { signal: AbortSignal }) => {
    // A page leaves out what the person may not see, so it can be empty and not the last.
    for (let pageToken = token; ;) {
      const answer = await list({ pageToken, pageSize, signal });
      const page = { items: items(answer) ?? [], nextPageToken: answer.nextPageToken };
      if (page.items.length > 0 || !page.nextPageToken) {
        return page;
      }
      pageToken = page.nextPageToken;
    }
  };
  const query = useApi([...key, token], read, { keepPrevious: true, ...options });

  const goTo = (page: string, before: string[]) => () => {
    const changed = new URLSearchParams(search);
    changed.delete(parameter);
    if (page) {
      changed.set(parameter, page);
    }
    setSearch(changed, { state: { ...trails, [parameter]: before } });
  };
  const [previous, next] = [trail.at(-1), query.isPlaceholderData ? undefined : query.data?.nextPageToken];
  return {
    query,
    first: token ? goTo("", []) : undefined,
    previous: previous === undefined ? undefined : goTo(previous, trail.slice(0, -1)),
    next: next ? goTo(next, [...trail, token]) : undefined,
  };
}
