import { screen } from "@/lib/screen";

export const routes = [screen("new-cluster", () => import("./NewCluster"))];
