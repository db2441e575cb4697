import type { Operation, OperationMetadata, QuotaUse } from "@fleetgate/client";
import { Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

import { Changes } from "@/components/Changes";
import { Notice } from "@/components/Notice";
import { Steps, impacts } from "@/components/operations";
import { diff, isFields, writable } from "@/lib/diff";

export function isOperation(answer: unknown): answer is Operation & { metadata: OperationMetadata } {
  return isFields(answer) && isFields(answer.metadata);
}

/** Plan shows what a write with `validateOnly` answered: an operation, or the resource as it would be. */
export function Plan({ answer, base = {} }: { answer: unknown; base?: object }) {
  if (isOperation(answer)) {
    return <OperationPlan plan={answer.metadata} />;
  }
  // A delete answers with nothing.
  const changes = isFields(answer) && "name" in answer ? diff(writable(base), writable(answer)) : [];
  return changes.length > 0 ? (
    <Part title="What changes">
      <Changes changes={changes} />
    </Part>
  ) : (
    <Text c="dimmed">The server would accept this.</Text>
  );
}

function OperationPlan({ plan: { verb, changes, steps = [], warnings = [], quotaUse } }: { plan: OperationMetadata }) {
  const felt = Object.entries(impacts).filter(([impact]) => steps.some((step) => step.impact === impact));
  return (
    <Stack gap="md">
      {felt
        .filter(([impact]) => impact !== "IN_PLACE" || (felt.length === 1 && verb !== "create"))
        .map(([impact, { tone, label, meaning }]) => (
          <Notice key={impact} tone={tone} title={label}>
            {meaning}
          </Notice>
        ))}
      {steps.length === 0 && <Notice title="Nothing changes on the platform" />}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="Warning">
          {warning}
        </Notice>
      ))}
      {changes && (
        <Part title="What changes">
          <Changes changes={changes} />
        </Part>
      )}
      {steps.length > 0 && (
        <Part title="Steps on the platform">
          <Steps steps={steps} planned />
        </Part>
      )}
      {quotaUse && <Part title="The project's quota afterwards">{describeQuota(quotaUse)}</Part>}
    </Stack>
  );
}

function describeQuota({ quota = {}, total = {} }: QuotaUse): string {
  return [
    quota.maxClusters !== undefined && `${total.clusters ?? 0} of ${quota.maxClusters} clusters`,
    quota.maxNodes !== undefined && `${total.nodes ?? 0} of ${quota.maxNodes} nodes`,
  ]
    .filter(Boolean)
    .join(", ");
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div>
      <Title order={3} mb={6}>
        {title}
      </Title>
      {children}
    </div>
  );
}
