import { FleetgateError } from "./errors.js";

/** How one call goes over HTTP. */
export interface Route {
  method: string;
  /** The shape of the resource name that the call takes, such as `projects/{project}`. Empty if it takes none. */
  name: string;
  /** What follows the name in the path, such as `/clusters` or `:reconcile`. */
  suffix: string;
  /** What makes it safe to send twice. */
  repeat: "harmless" | "requestId" | "never";
}

/** Returns the route's path for a resource name. No id can change where it leads. */
export function pathOf(route: Route, name: string): string {
  if (!fits(route, name)) {
    throw badName(name, [route]);
  }
  return `/v1/${name.split("/").map(encodeURIComponent).join("/")}${route.suffix}`;
}

/** Of several routes that do the same for different resources, returns the one for this name. */
export function routeFor(name: string, routes: Route[]): Route {
  const found = routes.find((route) => fits(route, name));
  if (!found) {
    throw badName(name, routes);
  }
  return found;
}

function fits(route: Route, name: string): boolean {
  const wanted = route.name.split("/");
  const given = name.split("/");
  return (
    given.length === wanted.length &&
    given.every((segment, i) => (wanted[i]?.startsWith("{") ? isId(segment) : segment === wanted[i]))
  );
}

// URLs resolve dots even when they are escaped, so ".." would name the parent.
function isId(segment: string): boolean {
  return !["", ".", ".."].includes(segment);
}

function badName(name: string, routes: Route[]): FleetgateError {
  const shapes = routes.map((route) => JSON.stringify(route.name)).join(" or ");
  return new FleetgateError("INVALID_ARGUMENT", `the name ${JSON.stringify(name)} is not of the form ${shapes}`);
}
