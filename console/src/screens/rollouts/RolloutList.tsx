import type { Rollout } from "@fleetgate/client";
import { Milestone, Plus } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { anyProject } from "@/api/permissions";
import { collect, useApi } from "@/api/queries";
import { ActionButton } from "@/components/ActionButton";
import { Cell } from "@/components/Cell";
import { type Column, DataTable, PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty, Loaded } from "@/components/states";
import { Time } from "@/components/Time";

import { isMoving, listEverywhere, usePolling } from "./api";
import { Progress, RolloutBadge } from "./Progress";
import { describeChange } from "./words";

const ended = "state = SUCCEEDED OR state = FAILED OR state = CANCELLED";

const columns: Column<Rollout>[] = [
  {
    header: "Rollout",
    cell: ({ name, description }) => (
      <Cell note={description}>
        <ResourceLink name={name} />
      </Cell>
    ),
  },
  { header: "Change", cell: describeChange, from: "md", width: "22%" },
  { header: "State", cell: (rollout) => <RolloutBadge rollout={rollout} />, width: "15%" },
  { header: "Clusters", cell: ({ status }) => <Progress counts={status?.counts} />, from: "sm", width: "24%" },
  { header: "Created", cell: ({ createTime }) => <Time value={createTime} />, from: "lg", width: "11%" },
];

/** Those that wait for a person come first, and then the newest. */
function byUrgency(a: Rollout, b: Rollout): number {
  const rank = (rollout: Rollout) => (rollout.state === "PLANNED" ? 2 : Number(isMoving(rollout)));
  return rank(a) - rank(b) || (b.createTime ?? "").localeCompare(a.createTime ?? "");
}

export default function RolloutList() {
  const open = useApi(["allRollouts", "open"], async (options) => {
    const lists = ["", "projects/-"].map((parent) =>
      collect(client.allRollouts(parent, { ...options, filter: `NOT (${ended})` })),
    );
    return (await Promise.all(lists)).flat().toSorted(byUrgency);
  });
  usePolling(open, open.data?.some(isMoving));
  const past = usePaging(
    ["listRollouts", "ended"],
    (page) => listEverywhere({ ...page, filter: ended }),
    (answer) => answer.rollouts,
    { pageSize: 25 },
  );

  return (
    <Page
      title="Rollouts"
      description="One change to many clusters, planned first and carried out in stages."
      actions={
        <ActionButton
          variant="filled"
          icon={Plus}
          need={{ permission: "rollouts.create", on: anyProject }}
          to="/new-rollout"
        >
          New rollout
        </ActionButton>
      }
    >
      <Panel title="Open" flush>
        <Loaded query={open}>
          {(rollouts) => (
            <DataTable
              label="Open rollouts"
              columns={columns}
              rows={rollouts}
              empty={
                <Empty icon={Milestone} title="No rollout is planned or running">
                  A rollout can upgrade Kubernetes, set some fields, or move clusters to a blueprint.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
      <Panel title="Ended" flush>
        <PagedTable
          label="Ended rollouts"
          paging={past}
          columns={columns}
          empty={<Empty title="No rollout has ended" />}
        />
      </Panel>
    </Page>
  );
}
