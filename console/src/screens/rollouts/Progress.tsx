import type { Rollout } from "@fleetgate/client";
import { Stack, Text } from "@mantine/core";

import { StateBadge, Tag, toneOf } from "@/components/badges";

import classes from "./rollouts.module.css";
import { type Counts, reasons, targetStates } from "./words";

/** Progress shows how many targets are in each state, as a bar and in words. */
export function Progress({ counts = {} }: { counts: Counts | undefined }) {
  const present = targetStates.filter((state) => counts[state]);
  return (
    <Stack gap={4}>
      <div className={classes.bar} aria-hidden>
        {present.map((state) => (
          <span key={state} data-state={state} data-tone={toneOf(state)} style={{ flex: counts[state] }} />
        ))}
      </div>
      <Text fz="xs" c="dimmed">
        {present.map((state) => `${counts[state]} ${state.toLowerCase()}`).join(" · ") || "No clusters"}
      </Text>
    </Stack>
  );
}

/** RolloutBadge shows a rollout's state, or what a running one waits for. */
export function RolloutBadge({ rollout: { state, status } }: { rollout: Rollout }) {
  if (state !== "RUNNING" || !status?.reason) {
    return <StateBadge state={state} />;
  }
  return (
    <Tag dot tone={status.reason === "SOAKING" ? "busy" : "warn"}>
      {reasons[status.reason]}
    </Tag>
  );
}
