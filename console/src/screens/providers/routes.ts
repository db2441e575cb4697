import { screen } from "@/lib/screen";

export const routes = [
  screen("providers", () => import("./ProviderList")),
  screen("providers/:provider", () => import("./ProviderPage")),
];
