import { screen } from "@/lib/screen";

export const routes = [screen("clusters", () => import("./ClusterList"))];
