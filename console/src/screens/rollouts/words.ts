import type { Rollout, RolloutStatusReason, RolloutTargetState, RolloutUpgradeScope } from "@fleetgate/client";

import { idOf } from "@/lib/names";

export const targetStates: RolloutTargetState[] = ["SUCCEEDED", "SKIPPED", "FAILED", "RUNNING", "WAITING", "PENDING"];

/** The number of targets in each state. */
export type Counts = Record<string, number>;

export function total(counts: Counts = {}): number {
  return Object.values(counts).reduce((sum, number) => sum + number, 0);
}

export const reasons: Record<RolloutStatusReason, string> = {
  AWAITING_APPROVAL: "Needs approval",
  SOAKING: "Soaking",
  TARGETS_WAITING: "Waiting for clusters",
  PAUSE_REQUESTED: "Paused",
  TOO_MANY_FAILURES: "Paused by failures",
  ALL_SKIPPED: "Paused, since a stage was all skipped",
  TIME_LIMIT_REACHED: "Paused after 30 days",
  DATABASE_RESTORED: "Paused by a restore",
};

export const scopes: Record<RolloutUpgradeScope, string> = {
  ALL: "Control planes and node pools",
  CONTROL_PLANE: "Only control planes",
  NODE_POOLS: "Only node pools",
};

export function describeChange({ upgrade, patch, blueprint }: Rollout): string {
  if (upgrade) {
    const scope = upgrade.scope && upgrade.scope !== "ALL" ? ` ${scopes[upgrade.scope].toLowerCase()}` : "";
    return `Upgrade${scope} to ${upgrade.version}`;
  }
  if (blueprint) {
    return `Move to revision ${blueprint.revision} of ${idOf(blueprint.name)}`;
  }
  return patch?.nodePool ? "Patch node pools" : "Patch clusters";
}

/** The server's messages are clauses, in lowercase. */
export function capitalize(message = ""): string {
  return /^\w+:/.test(message) ? message : message.charAt(0).toUpperCase() + message.slice(1);
}
