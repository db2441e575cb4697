import type { Change, Operation } from "@fleetgate/client";
import { Activity } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { jsonPath } from "@/lib/diff";
import { shortName } from "@/lib/names";
import { personName, sentence } from "@/lib/words";

import { StateBadge } from "./badges";
import { Cell } from "./Cell";
import { type Column, PagedTable } from "./DataTable";
import { operationState } from "./operations";
import { ResourceLink } from "./ResourceLink";
import { Empty } from "./states";
import { Time } from "./Time";

const verbs: Record<string, string> = {
  updateBlueprint: "Change the blueprint of",
  setUpstreamIamPolicy: "Set the platform's policy on",
  preflight: "Check a change of",
};

/** Returns what was asked, such as `Update shop/web`. */
export function operationTitle({ metadata }: Operation): string {
  const { verb = "", target = "" } = metadata ?? {};
  return `${verbs[verb] ?? sentence(verb)} ${shortName(target)}`;
}

/** Returns why it failed, or else what it is doing. */
function progressOf({ done, error, metadata }: Operation): string | undefined {
  const current = metadata?.steps?.find(({ state }) => state === "RUNNING" || state === "IN_DOUBT");
  return done ? error?.message : (metadata?.statusMessage ?? current?.description);
}

function inBrief({ field, to }: Change): string | undefined {
  const path = jsonPath(field);
  return typeof to === "string" || typeof to === "number" || typeof to === "boolean" ? `${path} → ${to}` : path;
}

export const operationColumns: Column<Operation>[] = [
  {
    header: "Operation",
    cell: (operation) => (
      <Cell note={progressOf(operation) ?? operation.metadata?.changes?.map(inBrief).join(", ")}>
        <ResourceLink name={operation.name}>{operationTitle(operation)}</ResourceLink>
      </Cell>
    ),
  },
  { header: "State", width: 130, cell: (operation) => <StateBadge state={operationState(operation)} /> },
  {
    header: "Asked by",
    width: "30%",
    from: "sm",
    cell: ({ metadata: { requester, reason, rollout } = {} }) => (
      <Cell note={reason ?? (rollout && `The rollout ${shortName(rollout)}`)}>{personName(requester)}</Cell>
    ),
  },
  { header: "Started", width: 140, from: "sm", cell: ({ metadata }) => <Time value={metadata?.createTime} /> },
];

/** OperationTable lists the operations of a project, or of `projects/-`, newest first. */
export function OperationTable({ parent, filter = "" }: { parent: string; filter?: string }) {
  const paging = usePaging(
    ["listOperations", parent, filter],
    (page) => client.listOperations(parent, { ...page, filter }),
    (answer) => answer.operations,
    { pageSize: 25 },
  );
  return (
    <PagedTable
      label="Operations"
      paging={paging}
      columns={operationColumns}
      empty={
        <Empty icon={Activity} title={filter ? "No operation matches" : "No operations yet"}>
          Each change to a cluster or a node pool becomes an operation.
        </Empty>
      }
    />
  );
}
