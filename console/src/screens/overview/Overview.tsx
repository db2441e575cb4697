import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { StateBadge } from "@/components/badges";
import { PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";

export default function Overview() {
  const paging = usePaging(
    ["clusters"],
    (page) => client.listClusters("projects/-", page),
    (answer) => answer.clusters,
  );
  return (
    <Page title="Overview">
      <Panel flush>
        <PagedTable
          label="Clusters"
          paging={paging}
          empty={<Empty title="No clusters yet" />}
          columns={[
            { header: "Name", cell: ({ name }) => <ResourceLink name={name} /> },
            { header: "State", cell: ({ state }) => <StateBadge state={state} /> },
          ]}
        />
      </Panel>
    </Page>
  );
}
