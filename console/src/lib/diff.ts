import type { Change } from "@fleetgate/client";

export type Fields = Record<string, unknown>;

const setByServer = new Set([
  "name",
  "uid",
  "etag",
  "createTime",
  "updateTime",
  "generation",
  "kind",
  "state",
  "reconciling",
  "status",
  "revision",
  "@type",
]);

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the fields of a resource that a person can write. */
export function writable(resource: object): Fields {
  return Object.fromEntries(Object.entries(resource).filter(([field]) => !setByServer.has(field)));
}

/** Lists the fields that differ, each with its path as an update mask names it. A list is one value. */
export function diff(before: Fields, after: Fields, prefix = ""): Change[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const field = prefix + (/^[\w-]+$/.test(key) ? key : `\`${key}\``);
    const [from, to] = [before[key] ?? undefined, after[key] ?? undefined];
    // A message or map that is new is listed by its parts, so that writing it keeps what someone else put there.
    if (isFields(to) && (isFields(from) || (from === undefined && Object.keys(to).length > 0))) {
      return diff(from ?? {}, to, `${field}.`);
    }
    return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ field, from, to }];
  });
}

/**
 * Returns the update mask that changes only what the person edited. It is empty if they edited nothing.
 * An edit under one of the fields in `whole` names that field.
 */
export function maskOf(before: Fields, after: Fields, whole: string[] = []): string {
  const paths = diff(before, after).map(({ field = "" }) => whole.find((top) => field.startsWith(`${top}.`)) ?? field);
  return [...new Set(paths)].join(",");
}

/** Spells a path so that the server's `node_count` and JSON's `nodeCount` are the same, with a dot at each end. */
export function comparablePath(path: string): string {
  return `.${path
    .replaceAll(/[_`"\]]/g, "")
    .replaceAll("[", ".")
    .toLowerCase()}.`;
}

/** The fields that are maps, whose keys are a person's own. */
const maps = /(labels|tags|annotations|parameters|metadata|sysctls)$/i;

/** Spells a path of the server's, such as `node_count`, as manifests and the editor do. */
export function jsonPath(path = ""): string {
  const parts = path.split(".");
  const map = parts.findIndex((part) => maps.test(part) || /[`"]/.test(part));
  return parts
    .map((part, index) =>
      map >= 0 && index > map
        ? part
        : part.replaceAll(/([`"].*)|_(\w)/g, (_, key?: string, letter?: string) => key ?? letter!.toUpperCase()),
    )
    .join(".");
}
