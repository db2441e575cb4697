import type { Body, Options, Rollout, Stored } from "@fleetgate/client";
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";

import { client } from "@/api/client";
import type { Write } from "@/change/useChange";
import { projectOf } from "@/lib/names";

// The API has each call twice: for a rollout at the root, and for one in a project.

export function getRollout(name: string, options?: Options<"getRollout">): Promise<Stored<Rollout>> {
  return client[projectOf(name) ? "getRollout" : "getRootRollout"](name, options);
}

export function createRollout(parent: string, rollout: Rollout, options: Options<"createRollout">) {
  return parent ? client.createRollout(parent, rollout, options) : client.createRootRollout(rollout, options);
}

export function deleteRollout(name: string, options: Options<"deleteRollout">) {
  return client[projectOf(name) ? "deleteRollout" : "deleteRootRollout"](name, options);
}

export function listTargets(name: string, options: Options<"listRolloutTargets">) {
  return client[projectOf(name) ? "listRolloutTargets" : "listRootRolloutTargets"](name, options);
}

export type Verb = "start" | "pause" | "resume" | "cancel" | "approve" | "skip";

/** Sends one of a rollout's verbs. `about` is the stage to approve or the cluster to skip. */
export function steer(
  name: string,
  verb: Verb,
  { reason, ...write }: Write,
  about?: { stage?: string; cluster?: string },
) {
  const body = { ...write, ...about } as Body<"approveRollout"> & Body<"skipRollout">;
  return client[projectOf(name) ? (`${verb}Rollout` as const) : (`${verb}RootRollout` as const)](name, body, {
    reason,
  });
}

const inProjects = "projects:";

/** Lists the root's rollouts and then the projects', as one list. */
export async function listEverywhere({ pageToken = "", ...options }: Options<"listRollouts">) {
  const root = pageToken.startsWith(inProjects) ? {} : await client.listRootRollouts({ ...options, pageToken });
  if (root.nextPageToken) {
    return root;
  }
  const rest = await client.listRollouts("projects/-", {
    ...options,
    pageToken: pageToken.startsWith(inProjects) ? pageToken.slice(inProjects.length) : "",
  });
  return {
    rollouts: [...(root.rollouts ?? []), ...(rest.rollouts ?? [])],
    nextPageToken: rest.nextPageToken && inProjects + rest.nextPageToken,
  };
}

/** Returns whether a rollout's targets or stages can move without anyone's doing. */
export function isMoving({ state, status }: Rollout): boolean {
  return (
    state === "PLANNING" ||
    (state === "RUNNING" && status?.reason !== "AWAITING_APPROVAL") ||
    Boolean(status?.counts?.RUNNING)
  );
}

const pollMs = 2000;

/** Reads again at short intervals, since the watch has no event for a health check or the start of a soak. */
export function usePolling({ refetch }: UseQueryResult, active: boolean | undefined): void {
  useEffect(() => {
    const timer = active
      ? setInterval(() => document.hidden || void refetch({ cancelRefetch: false }), pollMs)
      : undefined;
    return () => clearInterval(timer);
  }, [refetch, active]);
}
