import { useSearchParams } from "react-router";

/**
 * Keeps a screen's filters and tabs in the URL. A parameter that is absent reads as `""`.
 * A change leads back to the first page.
 */
export function useUrlState<Key extends string>(
  ...keys: Key[]
): [Record<Key, string>, (changes: Partial<Record<Key, string | null>>, options?: { replace?: boolean }) => void] {
  const [search, setSearch] = useSearchParams();
  const values = Object.fromEntries(keys.map((key) => [key, search.get(key) ?? ""])) as Record<Key, string>;
  return [
    values,
    (changes, options) => {
      // Not `search`, which lags behind a change that is still being rendered.
      const merged = Object.entries({
        ...Object.fromEntries(new URLSearchParams(location.search)),
        ...changes,
      });
      setSearch(
        merged.filter(([key, value]) => value && !/^page$|Page$/.test(key)),
        { preventScrollReset: true, ...options },
      );
    },
  ];
}

/** Returns a path with those parameters that have a value. */
export function withSearch(path: string, parameters: Record<string, string | undefined>): string {
  const search = new URLSearchParams(
    Object.entries(parameters).filter((pair): pair is [string, string] => Boolean(pair[1])),
  );
  return search.size > 0 ? `${path}?${search.toString()}` : path;
}
