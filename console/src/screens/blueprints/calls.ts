// The root's blueprints have calls of their own.
import type { Body, CallOptions, Blueprint, Options } from "@fleetgate/client";

import { client } from "@/api/client";
import { parentOf } from "@/lib/names";

export const getBlueprint = (name: string, options?: CallOptions) =>
  parentOf(name) ? client.getBlueprint(name, options) : client.getRootBlueprint(name, options);

export const createBlueprint = (parent: string, body: Body<"createBlueprint">, options: Options<"createBlueprint">) =>
  parent ? client.createBlueprint(parent, body, options) : client.createRootBlueprint(body, options);

export const updateBlueprint = (name: string, body: Blueprint, options: Options<"updateBlueprint">) =>
  parentOf(name) ? client.updateBlueprint(name, body, options) : client.updateRootBlueprint(name, body, options);

export const deleteBlueprint = (name: string, options: Options<"deleteBlueprint">) =>
  parentOf(name) ? client.deleteBlueprint(name, options) : client.deleteRootBlueprint(name, options);

export const getRevision = (blueprint: string, revision: number, options?: CallOptions) =>
  parentOf(blueprint)
    ? client.getBlueprintRevision(`${blueprint}/revisions/${revision}`, options)
    : client.getRootBlueprintRevision(`${blueprint}/revisions/${revision}`, options);
