import { screen } from "@/lib/screen";

export const routes = [
  screen("operations", () => import("./OperationList")),
  screen("projects/:project/operations/:operation", () => import("./OperationPage")),
];
