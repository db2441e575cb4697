import type { Project, Stored } from "@fleetgate/client";
import { NumberInput, Progress, SimpleGrid, Stack, Text } from "@mantine/core";
import { useState } from "react";

import { client } from "@/api/client";
import { ChangeDialog } from "@/change/ChangeDialog";
import { Plan } from "@/change/Plan";
import type { Write } from "@/change/useChange";
import { ActionButton } from "@/components/ActionButton";
import { Faint } from "@/components/Cell";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { maskOf } from "@/lib/diff";
import { InputError } from "@/lib/InputError";
import { idOf } from "@/lib/names";

const limits = { clusters: "maxClusters", nodes: "maxNodes" } as const;
type Counted = keyof typeof limits;
const counted: Counted[] = ["clusters", "nodes"];

function usageOf({ quota, status }: Project, what: Counted): { used: number; limit?: number } {
  return { used: status?.usage?.[what] ?? 0, limit: quota?.[limits[what]] };
}

/** Meter shows how much of one limit a project uses. */
export function Meter({ project, what }: { project: Project; what: Counted }) {
  const { used, limit } = usageOf(project, what);
  if (limit === undefined) {
    return (
      <span style={{ whiteSpace: "nowrap" }}>
        {used.toLocaleString("en")} <Faint>(no limit)</Faint>
      </span>
    );
  }
  const share = used >= limit ? 1 : used / limit;
  return (
    <Stack gap={4} data-tone={share === 1 ? "bad" : share >= 0.8 ? "warn" : "good"}>
      <span style={{ whiteSpace: "nowrap" }}>
        {used.toLocaleString("en")} <Faint>of {limit.toLocaleString("en")}</Faint>
      </span>
      <Progress value={Math.round(share * 100)} size="sm" color="var(--tone)" aria-label={`Quota of ${what} used`} />
    </Stack>
  );
}

export function QuotaPanel({ project }: { project: Stored<Project> }) {
  return (
    <Panel
      title="Quota"
      actions={
        <ActionButton
          size="xs"
          need={{ permission: "projects.update", on: "root" }}
          dialog={(close) => <QuotaDialog project={project} onClose={close} />}
        >
          Change quota
        </ActionButton>
      }
    >
      <SimpleGrid cols={2} spacing="xl">
        {counted.map((what) => (
          <div key={what}>
            <Text fz="xs" c="dimmed">
              {what === "nodes" ? "Nodes, at most" : "Clusters"}
            </Text>
            <Meter project={project} what={what} />
          </div>
        ))}
      </SimpleGrid>
    </Panel>
  );
}

function QuotaDialog({ project, onClose }: { project: Stored<Project>; onClose: () => void }) {
  const [original] = useState(project.quota ?? {});
  const [quota, setQuota] = useState(original);
  const send = async (write: Write, { name, etag }: Stored<Project>) => {
    const updateMask = maskOf({ quota: original }, { quota });
    if (!updateMask) {
      throw new InputError("Nothing has changed.");
    }
    return client.updateProject(name, { quota, etag }, { ...write, updateMask });
  };
  const exceeds = (plan: Project, what: Counted) => {
    const { used, limit = Infinity } = usageOf(plan, what);
    return used > limit;
  };
  return (
    <ChangeDialog
      title={`Change the quota of ${idOf(project.name)}`}
      confirm="Save"
      base={{ resource: project, read: () => client.getProject(project.name) }}
      send={send}
      renderPlan={(plan) => (
        <>
          {counted.some((what) => exceeds(plan, what)) && (
            <Notice tone="warn" title="The project already has more than this">
              Nothing is deleted, but it cannot grow.
            </Notice>
          )}
          <Plan answer={plan} base={project} />
        </>
      )}
      onClose={onClose}
    >
      {(errorOf) =>
        counted.map((what) => (
          <NumberInput
            key={what}
            data-autofocus
            label={`Most ${what}`}
            description={`It has ${usageOf(project, what).used} now. Empty means no limit.`}
            allowDecimal={false}
            allowNegative={false}
            hideControls
            value={quota[limits[what]] ?? ""}
            onChange={(value) => setQuota({ ...quota, [limits[what]]: value === "" ? undefined : Number(value) })}
            error={errorOf(limits[what])}
          />
        ))
      }
    </ChangeDialog>
  );
}
