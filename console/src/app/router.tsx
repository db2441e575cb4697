import { type RouteObject, createBrowserRouter } from "react-router";

import { SignedIn } from "@/auth/SignedIn";
import { Loading } from "@/components/states";
import { screen } from "@/lib/screen";

import { Crashed, NotFound } from "./fallbacks";
import { Shell } from "./Shell";

// Each folder of screens brings its own routes.
const screens = import.meta.glob<RouteObject[]>("../screens/*/routes.ts", { eager: true, import: "routes" });

export const router = createBrowserRouter(
  [
    { ...screen("callback", () => import("@/auth/Callback")), HydrateFallback: Loading },
    {
      element: (
        <SignedIn>
          <Shell />
        </SignedIn>
      ),
      children: [
        {
          ErrorBoundary: Crashed,
          HydrateFallback: Loading,
          children: [...Object.values(screens).flat(), { path: "*", Component: NotFound }],
        },
      ],
    },
  ],
  { basename: import.meta.env.BASE_URL },
);
