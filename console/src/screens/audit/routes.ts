import { screen } from "@/lib/screen";

export const routes = [screen("audit", () => import("./AuditLog"))];
