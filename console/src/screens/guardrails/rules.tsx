import type { Guardrail, GuardrailEnforcement } from "@fleetgate/client";

import { Tag, type Tone } from "@/components/badges";
import { sentence } from "@/lib/words";

export const enforcements: Record<GuardrailEnforcement, { tone: Tone; meaning: string }> = {
  DENY: { tone: "bad", meaning: "A change that breaks it is refused." },
  WARN: { tone: "warn", meaning: "A change that breaks it is accepted, with a warning." },
  AUDIT: { tone: "neutral", meaning: "What breaks it is only listed." },
};

export function EnforcementTag({ guardrail: { enforcement = "DENY" } }: { guardrail: Guardrail }) {
  return <Tag tone={enforcements[enforcement]?.tone}>{sentence(enforcement)}</Tag>;
}

/** Returns what a guardrail judges, which is also what has its violations. */
export function subjectOf({ appliesTo }: Guardrail): string {
  return appliesTo === "NODE_POOL" ? "node pool" : "cluster";
}
