import type { Cluster } from "@fleetgate/client";
import { Button } from "@mantine/core";
import { Boxes, Milestone, SearchX } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { ActionButton } from "@/components/ActionButton";
import { Faint } from "@/components/Cell";
import { type Column, PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { Time } from "@/components/Time";
import { idOf, projectOf } from "@/lib/names";
import { useUrlState, withSearch } from "@/lib/url";
import { count, platformName } from "@/lib/words";

import classes from "./clusters.module.css";
import { ClusterTags } from "./ClusterTags";
import { Filters } from "./Filters";
import { NewClusterButton } from "./NewClusterButton";
import { PoolList } from "./PoolList";
import { type Search, coversPools, filterFor, parentFor, searchKeys } from "./search";
import { byRelease, total, useSummary } from "./summary";

const columns: Column<Cluster>[] = [
  {
    header: "Name",
    cell: ({ name, kind, status }) => (
      <>
        <ResourceLink name={name} className={classes.name}>
          {idOf(name)}
        </ResourceLink>
        <div className={classes.note}>
          {[idOf(projectOf(name)), platformName(kind), status?.version].filter(Boolean).join(" · ")}
        </div>
      </>
    ),
  },
  { header: "Project", from: "sm", oneLine: true, cell: ({ name }) => idOf(projectOf(name)) },
  { header: "State", cell: (cluster) => <ClusterTags resource={cluster} /> },
  { header: "Platform", from: "sm", oneLine: true, cell: ({ kind }) => platformName(kind) },
  { header: "Location", from: "lg", oneLine: true, cell: ({ location }) => location },
  { header: "Version", from: "sm", oneLine: true, cell: ({ status }) => status?.version ?? "–" },
  { header: "Nodes", from: "sm", align: "right", cell: ({ status }) => status?.nodeCount ?? "–" },
  {
    header: "Created",
    from: "xl",
    align: "right",
    cell: ({ createTime }) => (
      <Faint>
        <Time value={createTime} />
      </Faint>
    ),
  },
];

function Totals({ search }: { search: Search }) {
  const { data } = useSummary(search, byRelease);
  return data ? `${count(total(data.groups), "cluster")} with ${count(total(data.groups, "nodes"), "node")}` : "\u00a0";
}

export default function ClusterList() {
  const [url, setUrl] = useUrlState(...searchKeys, "order");
  const { order, ...search } = url;
  const paging = usePaging(
    ["listClusters", url],
    (page) => client.listClusters(parentFor(search), { ...page, filter: filterFor(search), orderBy: order }),
    (answer) => answer.clusters,
  );
  const narrowed = searchKeys.some((key) => search[key]);
  const clear = () => setUrl(Object.fromEntries(searchKeys.map((key) => [key, null])));

  return (
    <Page
      title="Clusters"
      description={<Totals search={search} />}
      actions={
        <>
          {narrowed && (
            <ActionButton
              icon={Milestone}
              need={{ permission: "rollouts.create", on: parentFor(search) }}
              to={withSearch("/new-rollout", { filter: filterFor(search), project: search.project })}
            >
              Roll out to these
            </ActionButton>
          )}
          <NewClusterButton project={search.project} />
        </>
      }
    >
      <Filters url={url} setUrl={setUrl} />
      <Panel flush>
        <PagedTable
          label="Clusters"
          paging={paging}
          columns={columns}
          empty={
            narrowed ? (
              <Empty
                icon={SearchX}
                title="No cluster matches"
                action={
                  <Button variant="default" onClick={clear}>
                    Clear the filters
                  </Button>
                }
              />
            ) : (
              <Empty icon={Boxes} title="No clusters yet">
                Those that you may see are listed here. Create one, or import running ones from a provider.
              </Empty>
            )
          }
        />
      </Panel>
      {coversPools(search) && <PoolList search={search} />}
    </Page>
  );
}
