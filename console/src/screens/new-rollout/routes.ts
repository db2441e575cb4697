import { screen } from "@/lib/screen";

export const routes = [screen("new-rollout", () => import("./NewRollout"))];
