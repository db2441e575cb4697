import type { Cluster, NodePool, Operation, ReconcileMode, Stored } from "@fleetgate/client";

import { client } from "@/api/client";
import type { Need } from "@/api/permissions";
import type { Write } from "@/change/useChange";
import { collectionOf } from "@/lib/names";

/** Member is a cluster or one of its pools. Most actions are the same for both. */
export type Member = Stored<Cluster> | Stored<NodePool>;

export function isPool(member: Member): member is Stored<NodePool> {
  return collectionOf(member.name) === "nodePools";
}

export function needTo(verb: "operate" | "update" | "delete" | "connect" | "administer", { name }: Member): Need {
  return { permission: `${collectionOf(name)}.${verb}`, on: name };
}

/** Returns a change dialog's `base`. */
export function baseOf(resource: Member): { resource: Member; read: () => Promise<Member> } {
  return {
    resource,
    read: () => (isPool(resource) ? client.getNodePool(resource.name) : client.getCluster(resource.name)),
  };
}

export function update(member: Member, fields: object, options: Write & { updateMask: string }): Promise<Operation> {
  const body = { etag: member.etag, ...fields };
  return isPool(member)
    ? client.updateNodePool(member.name, body, options)
    : client.updateCluster(member.name, body, options);
}

export function reconcile(member: Member, mode: ReconcileMode, { reason, ...write }: Write): Promise<Operation> {
  const body = { ...write, mode, etag: member.etag };
  return isPool(member)
    ? client.reconcileNodePool(member.name, body, { reason })
    : client.reconcileCluster(member.name, body, { reason });
}

/** Says why the spec cannot be changed now, if it cannot. */
export function whyUnchangeable({ management, state }: Member): string | false {
  if (management?.mode === "OBSERVE") {
    return "fleetgate only observes it. Edit management.mode to change that.";
  }
  return state === "DELETING" && "It is being deleted.";
}
