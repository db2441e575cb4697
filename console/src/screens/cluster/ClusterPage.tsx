import type { Cluster, NodePool, Stored } from "@fleetgate/client";
import { Stack, Tabs } from "@mantine/core";
import { useParams } from "react-router";

import { client } from "@/api/client";
import { collect, useApi } from "@/api/queries";
import { EventLog } from "@/components/EventLog";
import { Page, Panel } from "@/components/Page";
import { Loaded } from "@/components/states";
import { allOf } from "@/lib/filter";
import { useUrlState } from "@/lib/url";

import { PolicyPanel } from "../access/PolicyPanel";
import { ClusterTags } from "../clusters/ClusterTags";
import { listPath } from "../clusters/search";
import { ClusterActions } from "./actions";
import { Details } from "./Details";
import { DriftPanel } from "./DriftPanel";
import { Findings } from "./Findings";
import { Pools } from "./Pools";
import { Running, familyFilter } from "./Running";
import { Spec } from "./Spec";

/** An operation's own page has its steps. */
const withoutProgress = "failed = true OR NOT (type = PHASE_CHANGED OR type = STEP_CHANGED)";

interface Family {
  cluster: Stored<Cluster>;
  pools: Stored<NodePool>[];
}

export default function ClusterPage() {
  const { project = "", cluster: id = "" } = useParams();
  const name = `projects/${project}/clusters/${id}`;
  const [{ tab }, setUrl] = useUrlState("tab");
  const family = useApi(
    ["family", name],
    async (options): Promise<Family> => {
      const [cluster, pools] = await Promise.all([
        client.getCluster(name, options),
        collect(client.allNodePools(name, { ...options, view: "FULL" })),
      ]);
      return { cluster, pools };
    },
    { about: name },
  );
  const found =
    family.error && "status" in family.error && family.error.status === "NOT_FOUND" ? undefined : family.data;

  return (
    <Page
      key={name}
      title={id}
      crumbs={[
        { label: "Clusters", to: "/clusters" },
        { label: project, to: listPath({ project }) },
      ]}
      badges={found && <ClusterTags resource={found.cluster} />}
      description={found?.cluster.description}
      actions={found && <ClusterActions {...found} />}
    >
      <Tabs
        value={["spec", "history", "access"].includes(tab) ? tab : "summary"}
        onChange={(value) => setUrl({ tab: value === "summary" ? null : value })}
        keepMounted={false}
      >
        <Tabs.List mb="md">
          <Tabs.Tab value="summary">Summary</Tabs.Tab>
          <Tabs.Tab value="spec">Spec</Tabs.Tab>
          <Tabs.Tab value="history">History</Tabs.Tab>
          <Tabs.Tab value="access">Access</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="summary">
          <Loaded query={family}>{(loaded) => <Summary {...loaded} />}</Loaded>
        </Tabs.Panel>
        <Tabs.Panel value="spec">
          <Loaded query={family}>{({ cluster, pools }) => <Spec members={[cluster, ...pools]} />}</Loaded>
        </Tabs.Panel>
        {/* The history outlives the cluster. */}
        <Tabs.Panel value="history">
          <Panel flush>
            <EventLog parent={`projects/${project}`} filter={allOf(familyFilter(name), withoutProgress)} />
          </Panel>
        </Tabs.Panel>
        <Tabs.Panel value="access">
          <PolicyPanel resource={name} />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function Summary({ cluster, pools }: Family) {
  // The pools of a cluster that was never made, or is gone, would only repeat that.
  const members = cluster.state === "FAILED" || cluster.state === "MISSING" ? [cluster] : [cluster, ...pools];
  return (
    <Stack>
      {members.map((member) => (
        <Findings key={member.name} member={member} />
      ))}
      <Running cluster={cluster.name} />
      {members.map((member) => (
        <DriftPanel key={member.name} member={member} />
      ))}
      <Details cluster={cluster} />
      <Pools cluster={cluster} pools={pools} />
    </Stack>
  );
}
