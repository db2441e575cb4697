import { screen } from "@/lib/screen";

const load = () => import("./ClusterPage");

// A pool is shown on its cluster's page.
export const routes = [
  screen("projects/:project/clusters/:cluster", load),
  screen("projects/:project/clusters/:cluster/nodePools/:pool", load),
];
