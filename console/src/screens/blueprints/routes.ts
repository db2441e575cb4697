import { screen } from "@/lib/screen";

export const routes = [
  screen("blueprints", () => import("./BlueprintList")),
  screen("blueprints/:blueprint", () => import("./BlueprintPage")),
  screen("projects/:project/blueprints/:blueprint", () => import("./BlueprintPage")),
];
