import { screen } from "@/lib/screen";

export const routes = [
  screen("rollouts", () => import("./RolloutList")),
  screen("rollouts/:rollout", () => import("./RolloutPage")),
  screen("projects/:project/rollouts/:rollout", () => import("./RolloutPage")),
];
