import { type Rollout, type RolloutTarget, type Stored, rolloutEnded } from "@fleetgate/client";
import { Box, Group, NativeSelect, Stack, Text } from "@mantine/core";
import { SearchX } from "lucide-react";

import { usePaging } from "@/api/paging";
import { usePermission } from "@/api/permissions";
import { StateBadge } from "@/components/badges";
import { type Column, PagedTable } from "@/components/DataTable";
import { ImpactTag } from "@/components/operations";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { Time } from "@/components/Time";
import { allOf, quote } from "@/lib/filter";
import { idOf, parentOf, shortName } from "@/lib/names";
import { useUrlState } from "@/lib/url";
import { sentence } from "@/lib/words";

import { isMoving, listTargets, usePolling } from "./api";
import { VerbButton } from "./VerbButton";
import { capitalize, targetStates } from "./words";

/** Targets lists a rollout's clusters, each with its plan or its progress. */
export function Targets({ rollout }: { rollout: Stored<Rollout> }) {
  const [{ stage, state }, setUrl] = useUrlState("stage", "state");
  const filter = allOf(stage && `stage = ${quote(stage)}`, state && `state = ${quote(state)}`);
  const paging = usePaging(
    ["listRolloutTargets", rollout.name, filter],
    (page) => listTargets(rollout.name, { ...page, filter }),
    (answer) => answer.targets,
    { pageSize: 25 },
  );
  usePolling(paging.query, isMoving(rollout));

  const columns: Column<RolloutTarget>[] = [
    {
      header: "Cluster",
      cell: (target) => (
        <>
          <ResourceLink name={target.cluster} />
          <Box hiddenFrom="sm">
            <Details target={target} />
          </Box>
        </>
      ),
    },
    { header: "Stage", cell: (target) => target.stage ?? "None", from: "md" },
    {
      header: "State",
      cell: (target) => (
        <>
          <StateBadge state={target.state} />
          <Box hiddenFrom="sm" mt={8}>
            <Skip rollout={rollout} target={target} />
          </Box>
        </>
      ),
    },
    { header: "Plan and progress", cell: (target) => <Details target={target} />, from: "sm", width: "52%" },
  ];
  if (!rolloutEnded(rollout)) {
    columns.push({
      header: "",
      from: "sm",
      align: "right",
      cell: (target) => <Skip rollout={rollout} target={target} />,
    });
  }
  return (
    <Panel
      title="Clusters"
      flush
      actions={
        <>
          <NativeSelect
            size="xs"
            aria-label="Stage"
            value={stage}
            data={[{ value: "", label: "All stages" }, ...(rollout.status?.stages ?? []).map(({ id = "" }) => id)]}
            onChange={(event) => setUrl({ stage: event.currentTarget.value })}
          />
          <NativeSelect
            size="xs"
            aria-label="State"
            value={state}
            data={[
              { value: "", label: "All states" },
              ...targetStates.map((value) => ({ value, label: sentence(value) })),
            ]}
            onChange={(event) => setUrl({ state: event.currentTarget.value })}
          />
        </>
      }
    >
      <PagedTable
        label="Clusters"
        paging={paging}
        columns={columns}
        rowKey={({ cluster = "" }) => cluster}
        empty={<Empty icon={SearchX} title={filter ? "No cluster matches" : "It has no cluster that you can see"} />}
      />
    </Panel>
  );
}

function Details({ target }: { target: RolloutTarget }) {
  const { state, message, versions = [], impacts = [], warnings = [], operations = [], nextWindowTime } = target;
  const ahead = state !== "SUCCEEDED" && state !== "SKIPPED";
  return (
    <Stack gap={4} fz={13}>
      <Text inherit c={state === "FAILED" ? "var(--bad)" : ahead ? undefined : "dimmed"}>
        {capitalize(message)}
        {ahead && versions.length > 1 && `, by way of ${versions.slice(0, -1).join(" and ")}`}
      </Text>
      {ahead &&
        warnings.map((warning) => (
          <Text key={warning} inherit c="var(--warn)">
            Warning: {warning}
          </Text>
        ))}
      {ahead && nextWindowTime && (
        <Text inherit c="dimmed">
          Its next maintenance window opens <Time value={nextWindowTime} />
        </Text>
      )}
      {((ahead && impacts.length > 0) || operations.length > 0) && (
        <Group gap={6}>
          {ahead &&
            impacts
              .filter((impact) => impact !== "IN_PLACE" || impacts.length === 1)
              .map((impact) => <ImpactTag key={impact} impact={impact} />)}
          {operations.map((operation, index) => (
            <ResourceLink key={operation} name={operation} mr={4}>
              Operation {index + 1}
            </ResourceLink>
          ))}
        </Group>
      )}
    </Stack>
  );
}

function Skip({ rollout, target }: { rollout: Stored<Rollout>; target: RolloutTarget }) {
  const { cluster = "", state, stage } = target;
  const { reason } = usePermission({ permission: "rollouts.update", on: parentOf(rollout.name) });
  const passed = rollout.status?.stages?.find(({ id }) => id === stage)?.endTime;
  if (passed || rolloutEnded(rollout) || state === "SKIPPED" || state === "SUCCEEDED" || rollout.state === "PLANNING") {
    return null;
  }
  return (
    <VerbButton
      rollout={rollout}
      verb="skip"
      about={{ cluster }}
      size="compact-sm"
      need={reason ? undefined : { permission: "clusters.operate", on: cluster }}
      blocked={reason}
      label="Skip"
      aria-label={`Skip ${shortName(cluster)}`}
      title={`Skip ${idOf(cluster)}`}
      summary="The rollout leaves this cluster as it is, for good, and does not count it as a failure. An operation that is running on it finishes."
    />
  );
}
