import type { Kind } from "@fleetgate/client";

export const platformNames: Record<Kind, string> = {
  GKE: "GKE",
  EKS: "EKS",
  AKS: "AKS",
  AWS: "GKE on AWS",
  AZURE: "GKE on Azure",
  ATTACHED: "Attached",
  BARE_METAL: "Bare metal",
  BARE_METAL_ADMIN: "Bare metal admin",
  VMWARE: "VMware",
  VMWARE_ADMIN: "VMware admin",
  MAGNUM: "Magnum",
};

export function platformName(kind = ""): string {
  return platformNames[kind as Kind] ?? sentence(kind);
}

/** Turns `IN_DOUBT` or `updateBlueprint` into `In doubt` or `Update blueprint`. */
export function sentence(constant = ""): string {
  const words = constant.replaceAll(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Returns `1 node` or `1,200 nodes`. */
export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** Returns `dev@example.com` for `user:dev@example.com`. Other sorts of member keep their type. */
export function personName(principal = ""): string {
  return principal.replace(/^user:/, "");
}
