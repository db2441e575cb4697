import type { Guardrail } from "@fleetgate/client";
import { Plus, ShieldCheck } from "lucide-react";

import { client } from "@/api/client";
import { useClusterCounts } from "@/api/counts";
import { useApi } from "@/api/queries";
import { ActionButton } from "@/components/ActionButton";
import { Cell, CountLink, Faint } from "@/components/Cell";
import { Value } from "@/components/Changes";
import type { Column } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { ResourceLink } from "@/components/ResourceLink";
import { ScopedLists } from "@/components/ScopedLists";
import { Empty } from "@/components/states";
import { pathOf } from "@/lib/names";
import { useUrlState } from "@/lib/url";
import { count } from "@/lib/words";

import { NewGuardrailDialog } from "./GuardrailDialog";
import { EnforcementTag } from "./rules";

export default function GuardrailList() {
  const [{ project }, setUrl] = useUrlState("project");
  const parent = project && `projects/${project}`;
  const clustersBreaking = useClusterCounts("violations", "violations:*");
  const columns: Column<Guardrail>[] = [
    {
      header: "Guardrail",
      cell: ({ name, description, message }) => (
        <Cell note={description ?? message}>
          <ResourceLink name={name} />
        </Cell>
      ),
    },
    {
      header: "Covers",
      from: "md",
      width: "26%",
      cell: ({ filter }) => (filter ? <Value value={filter} /> : <Faint>All clusters</Faint>),
    },
    { header: "Enforcement", from: "xs", width: 130, cell: (guardrail) => <EnforcementTag guardrail={guardrail} /> },
    {
      header: "Broken by",
      width: 140,
      cell: ({ name = "", appliesTo }) =>
        appliesTo === "NODE_POOL" ? (
          <PoolsBreaking name={name} />
        ) : (
          <CountLink value={clustersBreaking(name)} words={(n) => count(n, "cluster")} to={pathOf(name)} tone="warn" />
        ),
    },
  ];
  return (
    <Page
      title="Guardrails"
      description="Rules that clusters and node pools must keep."
      actions={
        <>
          <ProjectSelect none="All projects" value={project} onChange={(id) => setUrl({ project: id })} />
          <ActionButton
            variant="filled"
            icon={Plus}
            need={{ permission: "guardrails.create", on: parent }}
            dialog={(close) => <NewGuardrailDialog parent={parent} onClose={close} />}
          >
            New guardrail
          </ActionButton>
        </>
      }
    >
      <ScopedLists<Guardrail>
        label="Guardrails"
        project={project}
        atRoot={(options) => client.allGuardrails("", options)}
        inProject={async (within, page) => {
          const { guardrails, nextPageToken } = await client.listGuardrails(within, page);
          return { items: guardrails, nextPageToken };
        }}
        columns={columns}
        empty={(where) => (
          <Empty icon={ShieldCheck} title={`No guardrails ${where}`}>
            A guardrail can require a label, a region or a version, or anything else that a spec says.
          </Empty>
        )}
      />
    </Page>
  );
}

/** Pools have no summary, so all rows share one page of the pools that break anything. */
function PoolsBreaking({ name }: { name: string }) {
  const { data } = useApi(["listNodePools", "violating"], (options) =>
    client.listNodePools("projects/-/clusters/-", { ...options, filter: "violations:*", pageSize: 1000 }),
  );
  const pools = data?.nodePools?.filter(({ status }) =>
    status?.violations?.some(({ guardrail }) => guardrail === name),
  );
  const more = data?.nextPageToken;
  return (
    <CountLink
      value={data && (pools?.length ?? 0)}
      words={(n) => (more ? "At least " : "") + count(n, "node pool")}
      zero={more ? <ResourceLink name={name}>Look</ResourceLink> : undefined}
      to={pathOf(name)}
      tone="warn"
    />
  );
}
