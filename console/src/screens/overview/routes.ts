import { screen } from "@/lib/screen";

export const routes = [screen("", () => import("./Overview"))];
