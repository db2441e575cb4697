import { FleetgateError, type Rollout, type Stored } from "@fleetgate/client";
import { Anchor, Stack } from "@mantine/core";
import { Link, useParams } from "react-router";

import { useApi } from "@/api/queries";
import { toneOf } from "@/components/badges";
import { Value } from "@/components/Changes";
import { Notice } from "@/components/Notice";
import { Facts, Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { YamlView } from "@/components/Yaml";
import { idOf, parentOf } from "@/lib/names";
import { withSearch } from "@/lib/url";
import { personName, sentence } from "@/lib/words";

import { Actions } from "./Actions";
import { getRollout, isMoving, usePolling } from "./api";
import { RolloutBadge } from "./Progress";
import { Stages } from "./Stages";
import { Targets } from "./Targets";
import { capitalize, describeChange, reasons } from "./words";

export default function RolloutPage() {
  const { project, rollout: id = "" } = useParams();
  const name = `${project ? `projects/${project}/` : ""}rollouts/${id}`;
  const query = useApi(["getRollout", name], (options) => getRollout(name, options));
  const gone = query.error instanceof FleetgateError && query.error.status === "NOT_FOUND";
  const shown = gone ? undefined : query.data;
  usePolling(query, shown && isMoving(shown));
  return (
    <Page
      key={name}
      title={id}
      crumbs={[{ label: "Rollouts", to: "/rollouts" }]}
      badges={shown && <RolloutBadge rollout={shown} />}
      description={shown?.description}
      actions={shown && <Actions rollout={shown} />}
    >
      <Loaded query={query}>
        {(rollout) => (
          <>
            <Status rollout={rollout} />
            <Stages rollout={rollout} />
            <About rollout={rollout} />
            <Targets rollout={rollout} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Status({ rollout: { state, status = {} } }: { rollout: Rollout }) {
  const { reason, message, stages, stage, warnings = [] } = status;
  const soakEnd = reason === "SOAKING" && stages?.find(({ id }) => id === stage)?.soakEndTime;
  const tone = reason === "TOO_MANY_FAILURES" ? "bad" : reason && reason !== "SOAKING" ? "warn" : toneOf(state);
  return (
    <>
      <Notice tone={tone} title={(reason && reasons[reason]) ?? sentence(state)}>
        {soakEnd ? (
          <>
            The clusters of the stage {stage} must stay healthy until <Time exact value={soakEnd} />.
          </>
        ) : (
          `${capitalize(message)}.`
        )}
      </Notice>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="About the plan">
          {capitalize(warning)}
        </Notice>
      ))}
    </>
  );
}

function About({ rollout }: { rollout: Stored<Rollout> }) {
  const { name, filter, patch, blueprint, status, createTime, ignoreMaintenance } = rollout;
  const project = parentOf(name);
  return (
    <Panel>
      <Stack gap="md">
        <Facts>
          {{
            Change: blueprint ? (
              <ResourceLink name={blueprint.name}>{describeChange(rollout)}</ResourceLink>
            ) : (
              describeChange(rollout)
            ),
            Project: project ? <ResourceLink name={project} /> : "All projects",
            Clusters: (
              <Anchor component={Link} to={withSearch("/clusters", { filter, project: idOf(project) })} fw={500}>
                {filter ? <Value value={filter} /> : "All"}
              </Anchor>
            ),
            "Node pools": patch?.nodePoolFilter && <Value value={patch.nodePoolFilter} />,
            "Update mask": patch?.updateMask && <Value value={patch.updateMask} />,
            "Maintenance windows": ignoreMaintenance && "Ignored",
            Created: <Time value={createTime} />,
            "Created by": personName(status?.creator),
            "Acts as": personName(status?.actor),
          }}
        </Facts>
        {patch && <Facts>{{ "New values": <YamlView value={patch.nodePool ?? patch.cluster} /> }}</Facts>}
      </Stack>
    </Panel>
  );
}
