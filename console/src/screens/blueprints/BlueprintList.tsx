import type { Blueprint } from "@fleetgate/client";
import { DraftingCompass, Plus } from "lucide-react";

import { client } from "@/api/client";
import { useClusterCounts } from "@/api/counts";
import { CreateDialog } from "@/change/CreateDialog";
import { ActionButton } from "@/components/ActionButton";
import { Cell, CountLink, Faint } from "@/components/Cell";
import type { Column } from "@/components/DataTable";
import { Page } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { ResourceLink } from "@/components/ResourceLink";
import { ScopedLists } from "@/components/ScopedLists";
import { Empty } from "@/components/states";
import { idOf, pathOf } from "@/lib/names";
import { useUrlState } from "@/lib/url";
import { count } from "@/lib/words";

import { createBlueprint } from "./calls";

const example = `description: A small GKE cluster
parameters:
  nodes: { type: INT, defaultValue: 2, min: 1, max: 5 }
cluster:
  provider: providers/sim-gcp
  location: europe-west4-a
  gke: {}
  initialNodePools:
    general:
      nodeCount: \${params.nodes}
lockedFields: [location]
`;

export default function BlueprintList() {
  const [{ project }, setUrl] = useUrlState("project");
  const parent = project && `projects/${project}`;
  const clustersOf = useClusterCounts("blueprint.name", "blueprint.name:*");
  const columns: Column<Blueprint>[] = [
    {
      header: "Blueprint",
      cell: ({ name, description }) => (
        <Cell note={description}>
          <ResourceLink name={name} />
        </Cell>
      ),
    },
    {
      header: "Parameters",
      from: "md",
      width: "26%",
      cell: ({ parameters = {} }) => Object.keys(parameters).join(", ") || <Faint>None</Faint>,
    },
    { header: "Revision", from: "xs", width: 110, cell: ({ revision }) => revision },
    {
      header: "Used by",
      width: 130,
      cell: ({ name = "" }) => (
        <CountLink value={clustersOf(name)} words={(n) => count(n, "cluster")} to={pathOf(name)} />
      ),
    },
  ];
  return (
    <Page
      title="Blueprints"
      description="Ready-made clusters, of which a developer chooses only a few parameters."
      actions={
        <>
          <ProjectSelect none="All projects" value={project} onChange={(id) => setUrl({ project: id })} />
          <ActionButton
            variant="filled"
            icon={Plus}
            need={{ permission: "blueprints.create", on: parent }}
            dialog={(close) => (
              <CreateDialog
                noun="blueprint"
                title={`New blueprint for ${idOf(parent) || "every project"}`}
                example={example}
                create={(blueprintId, body, write) =>
                  createBlueprint(parent, { cluster: {}, ...body }, { ...write, blueprintId })
                }
                onClose={close}
              />
            )}
          >
            New blueprint
          </ActionButton>
        </>
      }
    >
      <ScopedLists<Blueprint>
        label="Blueprints"
        project={project}
        atRoot={(options) => client.allBlueprints("", options)}
        inProject={async (within, page) => {
          const { blueprints, nextPageToken } = await client.listBlueprints(within, page);
          return { items: blueprints, nextPageToken };
        }}
        columns={columns}
        empty={(where) => (
          <Empty icon={DraftingCompass} title={`No blueprints ${where}`}>
            An admin writes a cluster once, and others make theirs from it.
          </Empty>
        )}
      />
    </Page>
  );
}
