import type { DiscoveredCluster, Provider, Stored } from "@fleetgate/client";
import { Box, Checkbox } from "@mantine/core";
import { Radar } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { ActionButton } from "@/components/ActionButton";
import { Cell } from "@/components/Cell";
import { type Column, DataTable, Pager } from "@/components/DataTable";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty, Loaded } from "@/components/states";
import { useUrlState } from "@/lib/url";
import { platformName } from "@/lib/words";

import { ImportDialog } from "./ImportDialog";

/** Discovery lists what is in a provider's account. That calls the platform, so it waits to be asked. */
export function Discovery({ provider }: { provider: Stored<Provider> }) {
  const [{ discover }, setUrl] = useUrlState("discover");
  const paging = usePaging(
    ["discoverClusters", provider.name],
    (page) => client.discoverClusters(provider.name, page),
    // One item for each answer, so that what could not be listed stays with it.
    (answer) => [answer],
    { live: false, enabled: Boolean(discover), pageSize: 1000 },
  );
  const { refetch, isFetching } = paging.query;
  const need = { permission: "providers.administer", on: provider.name };
  const columns: Column<DiscoveredCluster>[] = [
    {
      header: "Cluster",
      cell: ({ title, upstreamId, location }) => <Cell note={location}>{title ?? upstreamId}</Cell>,
    },
    { header: "Platform", from: "sm", cell: ({ kind }) => platformName(kind) },
    { header: "Version", from: "sm", cell: ({ version }) => version },
    {
      header: "In fleetgate",
      align: "right",
      cell: (found) =>
        found.managedBy ? (
          <ResourceLink name={found.managedBy} />
        ) : (
          <ActionButton
            size="xs"
            aria-label={`Import ${found.title ?? found.upstreamId}`}
            need={need}
            dialog={(close) => (
              <ImportDialog provider={provider} found={found} onDone={() => void refetch()} onClose={close} />
            )}
          >
            Import
          </ActionButton>
        ),
    },
  ];
  return (
    <Panel
      title="Clusters in the account"
      flush
      actions={
        <>
          {discover && (
            <Checkbox
              size="xs"
              label="Only those to import"
              checked={discover === "new"}
              onChange={({ currentTarget }) => setUrl({ discover: currentTarget.checked ? "new" : "all" })}
            />
          )}
          <ActionButton
            size="xs"
            icon={Radar}
            need={need}
            loading={isFetching}
            onClick={() => (discover ? void refetch() : setUrl({ discover: "new" }))}
          >
            {discover ? "Look again" : "Discover"}
          </ActionButton>
        </>
      }
    >
      {discover ? (
        <Loaded query={paging.query}>
          {({ items: [{ clusters = [], unreachable } = {}] }) => (
            <>
              {unreachable && (
                <Box p="md">
                  <Notice tone="warn" title="Some of the account could not be listed">
                    {unreachable.join("; ")}
                  </Notice>
                </Box>
              )}
              <DataTable
                label="Clusters in the account"
                rows={clusters.filter(({ managedBy }) => discover !== "new" || !managedBy)}
                rowKey={({ kind, location, upstreamId }) => `${kind} ${location} ${upstreamId}`}
                columns={columns}
                empty={
                  <Empty
                    icon={Radar}
                    title={paging.next ? "This page has no cluster to import" : "There is no cluster to import"}
                  />
                }
              />
              <Pager paging={paging} />
            </>
          )}
        </Loaded>
      ) : (
        <Empty icon={Radar} title="Find clusters that were made outside fleetgate">
          Discovering only reads the account. You can then import each cluster.
        </Empty>
      )}
    </Panel>
  );
}
