import type { Cluster } from "@fleetgate/client";
import { Button, Text } from "@mantine/core";
import { Boxes, Milestone, Plus, SearchX } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { ActionButton } from "@/components/ActionButton";
import { type Column, PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { Time } from "@/components/Time";
import { allOf, quote } from "@/lib/filter";
import { idOf, projectOf } from "@/lib/names";
import { useUrlState, withSearch } from "@/lib/url";
import { count, platformName } from "@/lib/words";

import classes from "./clusters.module.css";
import { ClusterTags } from "./ClusterTags";
import { Filters } from "./Filters";
import { PoolList } from "./PoolList";
import { coversPools, filterFor, parentFor, searchKeys } from "./search";
import { total, useSummary } from "./summary";

const columns: Column<Cluster>[] = [
  {
    header: "Name",
    cell: ({ name, kind, status }) => (
      <>
        <ResourceLink name={name} className={classes.name}>
          {idOf(name)}
        </ResourceLink>
        <Text hiddenFrom="sm" c="dimmed" fz="xs">
          {[idOf(projectOf(name)), platformName(kind), status?.version].filter(Boolean).join(" · ")}
        </Text>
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
      <Text span c="dimmed">
        <Time value={createTime} />
      </Text>
    ),
  },
];

export default function ClusterList() {
  const [url, setUrl] = useUrlState(...searchKeys, "order");
  const { order, ...search } = url;
  const paging = usePaging(
    ["listClusters", url],
    (page) => client.listClusters(parentFor(search), { ...page, filter: filterFor(search), orderBy: order }),
    (answer) => answer.clusters,
  );
  const summary = useSummary(search).data;
  const narrowed = searchKeys.some((key) => search[key]);
  const clear = () => setUrl(Object.fromEntries(searchKeys.map((key) => [key, null])));
  const rolloutFilter = allOf(search.project && `project = ${quote(search.project)}`, filterFor(search));

  return (
    <Page
      title="Clusters"
      description={
        summary
          ? `${count(total(summary.groups), "cluster")} with ${count(total(summary.groups, "nodes"), "node")}`
          : "\u00a0"
      }
      actions={
        <>
          {narrowed && (
            <ActionButton icon={Milestone} to={withSearch("/new-rollout", { filter: rolloutFilter })}>
              Roll out to these
            </ActionButton>
          )}
          <ActionButton variant="filled" icon={Plus} to={withSearch("/new-cluster", { project: search.project })}>
            New cluster
          </ActionButton>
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
