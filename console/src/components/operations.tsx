import type { Operation, Step, StepImpact } from "@fleetgate/client";
import { Group, Stack, Text } from "@mantine/core";

import { sentence } from "@/lib/words";

import { StateBadge, Tag, type Tone } from "./badges";

/** Each impact in plain words, from the mildest to the gravest. */
export const impacts: Record<StepImpact, { tone: Tone; label: string; meaning: string }> = {
  IN_PLACE: { tone: "good", label: "Nothing restarts", meaning: "Workloads keep running." },
  RESTARTS_CONTROL_PLANE: {
    tone: "warn",
    label: "Restarts the control plane",
    meaning: "The cluster's Kubernetes API may be unavailable for a while. Workloads keep running.",
  },
  ROLLS_NODES: {
    tone: "warn",
    label: "Replaces nodes",
    meaning: "Nodes are drained and replaced, so their pods restart elsewhere.",
  },
  DESTROYS: {
    tone: "bad",
    label: "Destroys",
    meaning: "It is deleted on the platform, with all that runs on it. This cannot be undone.",
  },
};

export function ImpactTag({ impact }: { impact: StepImpact | undefined }) {
  return impact && <Tag tone={impacts[impact]?.tone}>{impacts[impact]?.label ?? sentence(impact)}</Tag>;
}

const cancelledCode = 1;

/** Returns an operation's phase, or how it ended: SUCCEEDED, FAILED or CANCELLED. */
export function operationState({ done, error, metadata }: Operation): string {
  if (error) {
    return error.code === cancelledCode ? "CANCELLED" : "FAILED";
  }
  return done ? "SUCCEEDED" : (metadata?.phase ?? "QUEUED");
}

/** Steps lists an operation's calls to the platform. Those of a plan have no state to show. */
export function Steps({ steps = [], planned }: { steps: Step[] | undefined; planned?: boolean }) {
  return (
    steps.length > 0 && (
      <Stack component="ol" aria-label="Steps" gap={8} m={0} p={0}>
        {steps.map((step, index) => (
          // oxlint-disable-next-line react/no-array-index-key -- A step has only its position.
          <Group component="li" key={index} gap="xs">
            <Text span c="dimmed" fz="xs" w={16}>
              {index + 1}
            </Text>
            <Text span flex="1 1 180px">
              {step.description}
            </Text>
            <ImpactTag impact={step.impact} />
            {!planned && <StateBadge state={step.state} />}
          </Group>
        ))}
      </Stack>
    )
  );
}
