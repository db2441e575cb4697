import { screen } from "@/lib/screen";

export const routes = [screen("root", () => import("./RootAccess"))];
