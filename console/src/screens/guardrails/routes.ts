import { screen } from "@/lib/screen";

export const routes = [
  screen("guardrails", () => import("./GuardrailList")),
  screen("guardrails/:guardrail", () => import("./GuardrailPage")),
  screen("projects/:project/guardrails/:guardrail", () => import("./GuardrailPage")),
];
