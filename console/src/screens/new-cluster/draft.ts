import type { Blueprint, BlueprintParameter, Body, ClusterFromBlueprint, Stored } from "@fleetgate/client";

import { invalid, readDuration, readInteger, readRequired, readYaml } from "@/change/invalid";
import { type Fields, writable } from "@/lib/diff";
import { idOf } from "@/lib/names";

/** Draft is what has been typed. It is kept when the person chooses another blueprint. */
export interface Draft {
  id: string;
  /** By parameter. One that is absent has its default. */
  parameters: [name: string, text: string][];
  /** For a blueprint that leaves them out. */
  provider: string;
  location: string;
  description: string;
  ttl: string;
  manifest: string;
}

export interface DraftProps {
  draft: Draft;
  edit: (changes: Partial<Draft>) => void;
}

export const emptyDraft: Draft = {
  id: "",
  parameters: [],
  provider: "",
  location: "",
  description: "",
  ttl: "",
  manifest: "",
};

export interface Request {
  id: string;
  cluster: Body<"createCluster"> | ClusterFromBlueprint;
}

/** Returns a parameter's JSON value as its field shows it. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** Returns the values that differ from their defaults, so that the others follow a later revision's. */
export function parametersOf({ parameters = {} }: Blueprint, typed: Draft["parameters"]): Fields {
  return Object.fromEntries(
    Object.entries(parameters).flatMap(([name, parameter]) => {
      const value = valueOf(name, parameter, new Map(typed).get(name));
      return value === undefined || value === parameter.defaultValue ? [] : [[name, value]];
    }),
  );
}

function valueOf(
  name: string,
  { type, defaultValue, allowedValues }: BlueprintParameter,
  text = textOf(defaultValue),
): unknown {
  if (allowedValues) {
    // What was chosen for another blueprint may not be among them.
    return allowedValues.find((value) => textOf(value) === text);
  }
  if (type === "BOOL") {
    return text === "true";
  }
  if (type === "INT") {
    return readInteger(`parameters.${name}`, text);
  }
  return text.trim() || (defaultValue === undefined ? undefined : "");
}

/** Returns whether a blueprint leaves a field for each create to give. */
export function leavesOut(blueprint: Blueprint, field: "provider" | "location"): boolean {
  return !(field in (blueprint.cluster ?? {}));
}

export function fromBlueprint(blueprint: Stored<Blueprint>, draft: Draft): Request {
  const { name, revision } = blueprint;
  return {
    id: readRequired("clusterId", draft.id),
    cluster: {
      blueprint: { name, revision, parameters: parametersOf(blueprint, draft.parameters) },
      provider: leavesOut(blueprint, "provider") ? readRequired("cluster.provider", draft.provider) : undefined,
      location: leavesOut(blueprint, "location") ? readRequired("cluster.location", draft.location) : undefined,
      description: draft.description.trim() || undefined,
      ttl: readDuration("cluster.ttl", draft.ttl),
    },
  };
}

/** As in a file for `fleetgate apply`, a manifest may have its name, and a `ttl` such as 3d. */
export function fromManifest(project: string, draft: Draft): Request {
  const fields = readYaml("cluster", draft.manifest);
  const written = textOf(fields.name);
  const id = readRequired("clusterId", draft.id.trim() || idOf(written));
  const name = `${project}/clusters/${id}`;
  if (written && written !== name) {
    throw invalid("cluster.name", `is ${written}, and the project and name above make ${name}. Change or remove one.`);
  }
  const cluster = { ...writable(fields), ttl: readDuration("cluster.ttl", textOf(fields.ttl ?? "")) };
  return { id, cluster: cluster as Request["cluster"] }; // The server checks what a person wrote.
}
