/** Returns the last part of a resource's name. */
export function idOf(name = ""): string {
  return name.slice(name.lastIndexOf("/") + 1);
}

/** Returns a resource's collection, such as `clusters`. */
export function collectionOf(name: string): string {
  return name.split("/").at(-2) ?? "";
}

/** Returns the name of the resource above, which is `""` at the root. */
export function parentOf(name: string): string {
  return name.split("/").slice(0, -2).join("/");
}

/** Returns the name of a resource's project, which is `""` if it has none. */
export function projectOf(name = ""): string {
  return /^projects\/[^/]+/.exec(name)?.[0] ?? "";
}

/** Returns a name without its collections, such as `shop/web`. */
export function shortName(name = ""): string {
  return (
    name
      .split("/")
      .filter((_, index) => index % 2 === 1)
      .join("/") || name
  );
}

/** Returns a name as a sentence has it, such as `the node pool general`. */
export function describeName(name: string): string {
  const type = collectionOf(name)
    .slice(0, -1)
    .replace(/[A-Z]/, (letter) => ` ${letter.toLowerCase()}`);
  return type ? `the ${type} ${idOf(name)}` : "the root";
}

/** Returns the path of a resource's page, which is its name. */
export function pathOf(name: string): string {
  return `/${name.split("/").map(encodeURIComponent).join("/")}`;
}
