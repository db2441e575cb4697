import type { Cluster, Guardrail, NodePool, Stored } from "@fleetgate/client";
import { ShieldCheck } from "lucide-react";

import { client } from "@/api/client";
import { usePaging } from "@/api/paging";
import { ActionButton } from "@/components/ActionButton";
import { Labels } from "@/components/badges";
import { type Column, PagedTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { quote } from "@/lib/filter";
import { parentOf, shortName } from "@/lib/names";
import { platformName, sentence } from "@/lib/words";

import { ExemptDialog } from "./Exemptions";
import { subjectOf } from "./rules";

type Violator = Cluster | NodePool;

export function Violators({ guardrail }: { guardrail: Stored<Guardrail> }) {
  const ofPools = guardrail.appliesTo === "NODE_POOL";
  const [project, filter] = [parentOf(guardrail.name) || "projects/-", `violations:${quote(guardrail.name)}`];
  const paging = usePaging(
    ["violators", guardrail.name, ofPools],
    (page): Promise<{ clusters?: Violator[]; nodePools?: Violator[]; nextPageToken?: string }> =>
      ofPools
        ? client.listNodePools(`${project}/clusters/-`, { ...page, filter })
        : client.listClusters(project, { ...page, filter }),
    (answer) => answer.clusters ?? answer.nodePools,
    { pageSize: 20 },
  );
  const columns: Column<Violator>[] = [
    { header: sentence(subjectOf(guardrail)), cell: ({ name }) => <ResourceLink name={name} /> },
    { header: "Platform", from: "sm", cell: ({ kind }) => platformName(kind) },
    { header: "Version", from: "md", cell: ({ status }) => status?.version },
    { header: "Labels", from: "md", cell: ({ labels }) => <Labels labels={labels} /> },
    {
      header: "",
      align: "right",
      cell: ({ name = "" }) => {
        const cluster = ofPools ? parentOf(name) : name;
        return (
          <ActionButton
            size="xs"
            aria-label={`Exempt ${shortName(cluster)}`}
            need={{ permission: "guardrails.update", on: parentOf(guardrail.name) }}
            dialog={(close) => <ExemptDialog guardrail={guardrail} cluster={cluster} onClose={close} />}
          >
            Exempt
          </ActionButton>
        );
      },
    },
  ];
  return (
    <Panel title="What breaks it" flush>
      <PagedTable
        label="What breaks it"
        paging={paging}
        columns={columns}
        empty={
          <Empty icon={ShieldCheck} title="Nothing that you can see breaks it">
            A rule about changes is checked on each write instead. The audit log has what it refused.
          </Empty>
        }
      />
    </Panel>
  );
}
