import type { Operation, OperationMetadata } from "@fleetgate/client";
import { Progress, Stack } from "@mantine/core";
import { useParams } from "react-router";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { StateBadge } from "@/components/badges";
import { Faint } from "@/components/Cell";
import { Changes } from "@/components/Changes";
import { DataTable } from "@/components/DataTable";
import { EventLog } from "@/components/EventLog";
import { Notice } from "@/components/Notice";
import { Steps, operationState } from "@/components/operations";
import { operationColumns, operationTitle } from "@/components/OperationTable";
import { Facts, Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { quote } from "@/lib/filter";
import { projectOf } from "@/lib/names";
import { personName } from "@/lib/words";

import { CancelButton } from "./CancelButton";

export default function OperationPage() {
  const { project, operation: id } = useParams();
  const name = `projects/${project}/operations/${id}`;
  // A parent's steps move with the events of its children, which are about other resources in the project.
  const query = useApi(["getOperation", name], (options) => client.getOperation(name, options), {
    about: projectOf(name),
  });
  const operation = query.data;
  return (
    <Page
      title={operation ? operationTitle(operation) : "Operation"}
      crumbs={[{ label: "Operations", to: "/operations" }]}
      badges={operation && <StateBadge state={operationState(operation)} />}
      actions={operation && <CancelButton operation={operation} />}
    >
      <Loaded query={query}>{(loaded) => <Details operation={loaded} />}</Loaded>
    </Page>
  );
}

function Details({ operation }: { operation: Operation }) {
  const { name = "", done } = operation;
  const metadata: Partial<OperationMetadata> = operation.metadata ?? {};
  const { steps = [], children = [], changes, progressPercent = 0 } = metadata;
  return (
    <>
      <Notices operation={operation} />
      <Panel>
        <Facts>
          {{
            Resource: <ResourceLink name={metadata.target} />,
            "Asked by": personName(metadata.requester),
            Reason: metadata.reason,
            Rollout: metadata.rollout && <ResourceLink name={metadata.rollout} />,
            Started: <Time value={metadata.createTime} />,
            Took: metadata.endTime && between(metadata.createTime ?? "", metadata.endTime),
          }}
        </Facts>
      </Panel>
      <Panel title="Steps on the platform">
        <Stack gap="md">
          {!done && progressPercent > 0 && <Progress value={progressPercent} size="sm" aria-label="Progress" />}
          {steps.length > 0 ? <Steps steps={steps} /> : <Faint>It {done ? "sent" : "has sent"} nothing.</Faint>}
        </Stack>
      </Panel>
      {changes && (
        <Panel title="What changes">
          <Changes changes={changes} />
        </Panel>
      )}
      {children.length > 0 && <Children names={children} />}
      <Panel title="Events" flush>
        <EventLog parent={projectOf(name)} filter={`operation = ${quote(name)}`} ofOperation />
      </Panel>
    </>
  );
}

function Notices({ operation }: { operation: Operation }) {
  const {
    done,
    error,
    metadata: { statusMessage, phase, cancelRequested, warnings = [], steps = [] } = {},
  } = operation;
  const failed = operationState(operation) === "FAILED";
  return (
    <>
      {error && (
        <Notice tone={failed ? "bad" : "neutral"} title={failed ? "It failed" : "It was cancelled"}>
          {error.message}
        </Notice>
      )}
      {!error && statusMessage && !steps.some(({ description }) => description === statusMessage) && (
        <Notice tone={phase === "WAITING" ? "warn" : "neutral"} title={phase === "WAITING" && "It is waiting"}>
          {statusMessage}
        </Notice>
      )}
      {cancelRequested && !done && (
        <Notice tone="warn" title="It is being cancelled">
          It stops when the platform has ended the step that it is working on.
        </Notice>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn" title="Warning">
          {warning}
        </Notice>
      ))}
    </>
  );
}

function Children({ names }: { names: string[] }) {
  const query = useApi(
    ["getOperation", "children", names],
    async (options) => {
      // A child may have been deleted, or be about a pool that the person cannot see.
      const results = await Promise.allSettled(names.map((name) => client.getOperation(name, options)));
      return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    },
    { about: projectOf(names[0]), keepPrevious: true },
  );
  return (
    <Panel title="Operations that do its work" flush>
      <Loaded query={query}>{(rows) => <DataTable label="Children" columns={operationColumns} rows={rows} />}</Loaded>
    </Panel>
  );
}

function between(start: string, end: string): string {
  const seconds = Math.round((Date.parse(end) - Date.parse(start)) / 1000);
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const words = Object.entries(parts).flatMap(([unit, amount]) => (amount ? [`${amount} ${unit}`] : []));
  return words.join(" ") || "Under a second";
}
