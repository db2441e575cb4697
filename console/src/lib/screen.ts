import type { ComponentType } from "react";
import type { RouteObject } from "react-router";

/** Returns the route of a screen whose code is fetched on the first visit. The screen is its file's default export. */
export function screen(path: string, load: () => Promise<{ default: ComponentType }>): RouteObject {
  return { path, lazy: async () => ({ Component: (await load()).default }) };
}
