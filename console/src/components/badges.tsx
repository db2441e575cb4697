import { Group } from "@mantine/core";
import type { ReactNode } from "react";

import { sentence } from "@/lib/words";

import classes from "./tones.module.css";

export type Tone = "good" | "busy" | "warn" | "bad" | "neutral";

export function Tag({ tone = "neutral", dot, children }: { tone?: Tone; dot?: boolean; children: ReactNode }) {
  return (
    <span className={classes.badge} data-tone={tone} data-dot={dot}>
      {children}
    </span>
  );
}

const states: [Tone, string[]][] = [
  ["good", ["ACTIVE", "SUCCEEDED"]],
  ["busy", ["CREATING", "DELETING", "RUNNING", "PLANNING"]],
  ["warn", ["DEGRADED", "WAITING", "PAUSED", "IN_DOUBT", "ABANDONED"]],
  ["bad", ["FAILED", "MISSING"]],
];

export function toneOf(state = ""): Tone {
  return states.find(([, names]) => names.includes(state))?.[0] ?? "neutral";
}

/** StateBadge shows the state of a cluster, pool, operation, step, rollout or target. */
export function StateBadge({ state }: { state: string | undefined }) {
  return (
    <Tag tone={toneOf(state)} dot>
      {sentence(state ?? "UNKNOWN")}
    </Tag>
  );
}

export function Labels({ labels = {} }: { labels: Record<string, string> | undefined }) {
  return (
    <Group gap={4}>
      {Object.entries(labels).map(([key, value]) => (
        <span key={key} className={classes.label}>
          {key}: <b>{value}</b>
        </span>
      ))}
    </Group>
  );
}
