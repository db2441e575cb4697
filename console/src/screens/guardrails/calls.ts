// The root's guardrails have calls of their own.
import type { Body, CallOptions, Guardrail, Options } from "@fleetgate/client";

import { client } from "@/api/client";
import { parentOf } from "@/lib/names";

export const getGuardrail = (name: string, options?: CallOptions) =>
  parentOf(name) ? client.getGuardrail(name, options) : client.getRootGuardrail(name, options);

export const createGuardrail = (parent: string, body: Body<"createGuardrail">, options: Options<"createGuardrail">) =>
  parent ? client.createGuardrail(parent, body, options) : client.createRootGuardrail(body, options);

export const updateGuardrail = (name: string, body: Guardrail, options: Options<"updateGuardrail">) =>
  parentOf(name) ? client.updateGuardrail(name, body, options) : client.updateRootGuardrail(name, body, options);

export const deleteGuardrail = (name: string, options: Options<"deleteGuardrail">) =>
  parentOf(name) ? client.deleteGuardrail(name, options) : client.deleteRootGuardrail(name, options);
