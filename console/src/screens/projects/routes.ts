import { screen } from "@/lib/screen";

export const routes = [
  screen("projects", () => import("./ProjectList")),
  screen("projects/:project", () => import("./ProjectPage")),
];
