import type { Provider } from "@fleetgate/client";
import { Group } from "@mantine/core";

import { Tag, type Tone } from "@/components/badges";
import { Faint } from "@/components/Cell";
import { ResourceLink } from "@/components/ResourceLink";
import { sentence } from "@/lib/words";

/** Returns the name of a provider's cloud, and what that cloud calls the account. */
export function accountOf({ gcp, aws, azure, openstack }: Provider): { cloud: string; account?: string } {
  if (gcp) {
    return { cloud: "Google Cloud", account: gcp.project };
  }
  if (aws) {
    return { cloud: "AWS", account: aws.accountId };
  }
  if (azure) {
    return { cloud: "Azure", account: [azure.subscriptionId, azure.resourceGroup].filter(Boolean).join(" / ") };
  }
  return { cloud: openstack ? "OpenStack" : "Unknown", account: openstack?.cloud };
}

/** Without credentials nothing works. The other conditions concern a part of the account. */
export const toneOfCondition = (type = ""): Tone => (type === "CredentialsFailing" ? "bad" : "warn");

export function Health({ provider: { status } }: { provider: Provider }) {
  return (
    <Group gap={4}>
      {status?.conditions?.map(({ type }) => (
        <Tag key={type} tone={toneOfCondition(type)} dot>
          {sentence(type)}
        </Tag>
      )) ?? (
        <Tag tone="good" dot>
          No problems
        </Tag>
      )}
    </Group>
  );
}

export function AllowedProjects({ provider: { allowedProjects = [] }, most }: { provider: Provider; most?: number }) {
  if (allowedProjects.includes("*")) {
    return "Every project";
  }
  const shown = allowedProjects.slice(0, most);
  return (
    <Group gap="0 12px">
      {shown.map((name) => (
        <ResourceLink key={name} name={name} fw={400} />
      ))}
      {allowedProjects.length > shown.length && <Faint>and {allowedProjects.length - shown.length} more</Faint>}
      {allowedProjects.length === 0 && <Faint>No project</Faint>}
    </Group>
  );
}
