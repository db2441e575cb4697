import { allOf, quote } from "@/lib/filter";
import { withSearch } from "@/lib/url";

const weekMs = 7 * 86_400_000;

/** The parts of the fleet that the overview counts, and that the list can show. */
export const views = {
  failing: { label: "Failing", filter: () => "state = DEGRADED OR state = MISSING OR state = FAILED" },
  drifted: { label: "Drifted", filter: () => "drifted = true" },
  violating: { label: "In violation", filter: () => "violations:*" },
  expiring: { label: "Expiring", filter: () => `expire_time < ${quote(new Date(Date.now() + weekMs).toISOString())}` },
  running: { label: "Changing", filter: () => "reconciling = true" },
};

export type View = keyof typeof views;

export const searchKeys = ["q", "project", "kind", "version", "show", "filter"] as const;

/** What the list's URL holds. `project` is an id, and `filter` is in the API's own syntax. */
export type Search = Partial<Record<(typeof searchKeys)[number], string>>;

/** The `version` of clusters that have not reported one. */
export const noVersion = "unknown";

/** Returns whether a search is for trouble that a pool can have too, and asks nothing that only a cluster has. */
export function coversPools({ q, version, filter, show = "" }: Search): boolean {
  return ["failing", "drifted", "violating", "running"].includes(show) && !q && !version && !filter;
}

export function listPath(search: Search): string {
  return withSearch("/clusters", search);
}

export function parentFor({ project }: Search): string {
  return `projects/${project || "-"}`;
}

export function filterFor({ q = "", kind, version, show = "", filter = "" }: Search): string {
  return allOf(
    q.trim() && `name = ${quote(`clusters/*${q.trim()}*`)}`,
    kind && `kind = ${quote(kind)}`,
    version && (version === noVersion ? "NOT status.version:*" : `status.version = ${quote(version)}`),
    Object.hasOwn(views, show) && views[show as View].filter(),
    filter.trim(),
  );
}
