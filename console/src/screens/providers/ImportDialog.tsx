import type { DiscoveredCluster, ManagementMode, Provider, Stored } from "@fleetgate/client";
import { Radio, Stack, TextInput } from "@mantine/core";
import { useState } from "react";

import { client } from "@/api/client";
import { ChangeDialog } from "@/change/ChangeDialog";
import { Plan } from "@/change/Plan";
import { Notice } from "@/components/Notice";
import { ProjectSelect } from "@/components/ProjectSelect";
import { shortName } from "@/lib/names";

const modes = {
  OBSERVE: { label: "Only observe it", meaning: "fleetgate shows it, and never changes or deletes it." },
  MANAGE: { label: "Manage it", meaning: "From then on, changes and deletes made here are sent to the platform." },
} satisfies Partial<Record<ManagementMode, object>>;

interface Props {
  provider: Stored<Provider>;
  found: DiscoveredCluster;
  onDone: () => void;
  onClose: () => void;
}

export function ImportDialog({ provider, found, onDone, onClose }: Props) {
  const { kind = "GKE", location = "", upstreamId = "", title = upstreamId } = found;
  const [project, setProject] = useState("");
  const [clusterId, setClusterId] = useState("");
  const [mode, setMode] = useState<keyof typeof modes>("OBSERVE");
  const request = { provider: provider.name, kind, location, upstreamId, clusterId, management: { mode } };
  return (
    <ChangeDialog
      title={`Import ${title}`}
      confirm="Import"
      send={({ reason, ...write }) => client.importCluster(`projects/${project}`, { ...request, ...write }, { reason })}
      renderPlan={(plan) => (
        <>
          <Notice tone="good" title={`It becomes ${shortName(plan.metadata?.target)}, with its node pools`}>
            {modes[mode].meaning}
          </Notice>
          <Plan answer={plan} />
        </>
      )}
      onDone={onDone}
      onClose={onClose}
    >
      {(errorOf) => (
        <>
          <ProjectSelect
            data-autofocus
            required
            label="Project"
            description="One that may use this provider."
            none="Choose one"
            among={provider.allowedProjects ?? []}
            value={project}
            onChange={setProject}
          />
          <TextInput
            label="Id"
            description="Optional. By default it follows the cluster's own name."
            autoCapitalize="off"
            spellCheck={false}
            value={clusterId}
            onChange={({ currentTarget }) => setClusterId(currentTarget.value.trim())}
            error={errorOf("clusterId")}
          />
          <Radio.Group label="What fleetgate may do" value={mode} onChange={(value) => setMode(value)}>
            <Stack gap="xs" mt={6}>
              {Object.entries(modes).map(([value, { label, meaning }]) => (
                <Radio key={value} value={value} label={label} description={meaning} />
              ))}
            </Stack>
          </Radio.Group>
        </>
      )}
    </ChangeDialog>
  );
}
