/** Returns `1.33` for `1.33.5-gke.100` or `v1.33.5`, and `""` for what is no version. */
export function minorOf(version = ""): string {
  return /\d+\.\d+/.exec(version)?.[0] ?? "";
}

/** Orders releases by their numbers, so that 1.9 comes before 1.10. */
export const compareVersions = new Intl.Collator("en", { numeric: true }).compare;
