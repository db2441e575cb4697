import type { Rollout, RolloutPatch, RolloutStage, RolloutUpgradeScope } from "@fleetgate/client";

import { readDuration, readInteger, readRequired, readYaml } from "@/change/invalid";
import { type Fields, maskOf } from "@/lib/diff";
import { formatDuration } from "@/lib/duration";
import { toYaml } from "@/lib/manifest";
import { parentOf } from "@/lib/names";

/** Draft is a rollout as its form holds it. It keeps what was typed for each sort of change. */
export interface Draft {
  id: string;
  description: string;
  /** A project's name, or `""` for the root. */
  parent: string;
  filter: string;
  change: "upgrade" | "patch" | "blueprint";
  version: string;
  scope: RolloutUpgradeScope;
  patchOf: "cluster" | "nodePool";
  patch: string;
  poolFilter: string;
  updateMask: string;
  blueprint: string;
  revision: string;
  stages: StageDraft[];
  ignoreMaintenance: boolean;
}

export interface StageDraft extends Record<keyof RolloutStage, string> {
  /** Stays with the stage when it is renamed or moved, and through a reload. */
  key: number;
}

export interface DraftProps {
  draft: Draft;
  edit: (changes: Partial<Draft>) => void;
}

export function stageDraft({
  id = "",
  filter = "",
  maxConcurrent,
  maxFailures = 0,
  soak,
  approvers = [],
}: RolloutStage): StageDraft {
  return {
    key: Math.random(),
    id,
    filter,
    maxConcurrent: String(maxConcurrent || 1),
    maxFailures: String(maxFailures),
    soak: formatDuration(soak),
    approvers: approvers.join(", "),
  };
}

/** Returns the form for a rollout like this one, which may be empty. */
export function draftOf(rollout: Rollout): Draft {
  const { name = "", description = "", filter = "", upgrade, patch, blueprint, stages = [{ id: "all" }] } = rollout;
  return {
    id: "",
    description,
    parent: parentOf(name),
    filter,
    change: patch ? "patch" : blueprint ? "blueprint" : "upgrade",
    version: upgrade?.version ?? "",
    scope: upgrade?.scope ?? "ALL",
    patchOf: patch?.nodePool ? "nodePool" : "cluster",
    patch: patch ? toYaml(patch.nodePool ?? patch.cluster) : "",
    poolFilter: patch?.nodePoolFilter ?? "",
    updateMask: patch?.updateMask ?? "",
    blueprint: blueprint?.name ?? "",
    revision: String(blueprint?.revision ?? ""),
    stages: stages.map(stageDraft),
    ignoreMaintenance: rollout.ignoreMaintenance ?? false,
  };
}

export function rolloutOf(draft: Draft): Rollout {
  return {
    description: draft.description.trim() || undefined,
    filter: draft.filter.trim(),
    ...changeOf(draft),
    stages: draft.stages.map((stage, index) => ({
      id: stage.id.trim(),
      filter: stage.filter.trim(),
      maxConcurrent: readInteger(`stages[${index}].maxConcurrent`, stage.maxConcurrent),
      maxFailures: readInteger(`stages[${index}].maxFailures`, stage.maxFailures),
      soak: readDuration(`stages[${index}].soak`, stage.soak),
      // A group's name may have spaces, so the text is split only before what starts a member.
      approvers: stage.approvers
        .replace(/[\s,]+$/, "")
        .split(/[,\s]+(?=(?:user|group|domain|serviceAccount):|allAuthenticatedUsers|[^\s,]+@)/)
        .map((member) => member.trim())
        .filter(Boolean),
    })),
    ignoreMaintenance: draft.ignoreMaintenance,
  };
}

function changeOf(draft: Draft): Rollout {
  if (draft.change === "upgrade") {
    return { upgrade: { version: readRequired("upgrade.version", draft.version), scope: draft.scope } };
  }
  if (draft.change === "patch") {
    return { patch: patchOf(draft) };
  }
  const name = readRequired("blueprint.name", draft.blueprint);
  return { blueprint: { name, revision: readInteger("blueprint.revision", draft.revision) } };
}

/** As in a file, `null` unsets a field. The API says that with a mask that names the field. */
function patchOf({ patch, patchOf: of, poolFilter, updateMask }: Draft): RolloutPatch {
  const written = updateMask.trim() && !patch.trim() ? {} : readYaml(`patch.${of}`, patch);
  const values = replaceNulls(written, undefined);
  const everyField = maskOf({}, replaceNulls(written, true));
  return {
    [of]: values,
    nodePoolFilter: of === "nodePool" ? poolFilter.trim() : undefined,
    updateMask: updateMask.trim() || (JSON.stringify(values) === JSON.stringify(written) ? undefined : everyField),
  };
}

function replaceNulls(fields: Fields, replacement: unknown): Fields {
  return JSON.parse(JSON.stringify(fields, (_, value: unknown) => value ?? replacement)) as Fields;
}
