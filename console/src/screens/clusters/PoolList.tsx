import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { PagedTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { platformName } from "@/lib/words";

import { ClusterTags } from "./ClusterTags";
import { type Search, filterFor, parentFor } from "./search";

/** PoolList shows the pools that match a search. A pool can fail, drift or break a guardrail while its cluster is well. */
export function PoolList({ search }: { search: Search }) {
  const paging = usePaging(
    ["listNodePools", search],
    (page) => client.listNodePools(`${parentFor(search)}/clusters/-`, { ...page, filter: filterFor(search) }),
    (answer) => answer.nodePools,
    { parameter: "poolPage" },
  );
  return (
    <Panel flush title="Node pools">
      <PagedTable
        label="Node pools"
        paging={paging}
        empty={<Empty title="No node pool matches" />}
        columns={[
          { header: "Name", cell: ({ name }) => <ResourceLink name={name} /> },
          { header: "State", cell: (pool) => <ClusterTags resource={pool} /> },
          { header: "Platform", from: "sm", cell: ({ kind }) => platformName(kind) },
          { header: "Nodes", from: "sm", align: "right", cell: ({ status }) => status?.nodeCount ?? "–" },
        ]}
      />
    </Panel>
  );
}
