import type { Project } from "@fleetgate/client";
import { TextInput } from "@mantine/core";
import { Folders, KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { client } from "@/api/client";
import { useClusterCounts } from "@/api/counts";
import { usePaging } from "@/api/paging";
import { ChangeDialog } from "@/change/ChangeDialog";
import { IdInput } from "@/change/CreateDialog";
import { ActionButton } from "@/components/ActionButton";
import { Cell, CountLink } from "@/components/Cell";
import { type Column, PagedTable } from "@/components/DataTable";
import { Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Empty } from "@/components/states";
import { idOf, pathOf } from "@/lib/names";
import { count } from "@/lib/words";

import { listPath, views } from "../clusters/search";
import { Meter } from "./Quota";

export default function ProjectList() {
  const paging = usePaging(
    ["listProjects"],
    (page) => client.listProjects(page),
    (answer) => answer.projects,
  );
  const failingIn = useClusterCounts("project", views.failing.filter());
  const columns: Column<Project>[] = [
    {
      header: "Project",
      cell: ({ name, description }) => (
        <Cell note={description}>
          <ResourceLink name={name} />
        </Cell>
      ),
    },
    { header: "Clusters", width: "20%", cell: (project) => <Meter project={project} what="clusters" /> },
    { header: "Nodes", width: "20%", from: "sm", cell: (project) => <Meter project={project} what="nodes" /> },
    {
      header: "Failing",
      width: 120,
      cell: ({ name = "" }) => (
        <CountLink
          value={failingIn(name)}
          words={(n) => count(n, "cluster")}
          to={listPath({ project: idOf(name), show: "failing" })}
          tone="bad"
        />
      ),
    },
  ];
  return (
    <Page
      title="Projects"
      description="Each team's clusters, with its quota and its roles."
      actions={
        <>
          <ActionButton icon={KeyRound} need={{ permission: "policies.get", on: "root" }} to="/root">
            Fleet-wide roles
          </ActionButton>
          <ActionButton
            variant="filled"
            icon={Plus}
            need={{ permission: "projects.create", on: "root" }}
            dialog={(close) => <NewProjectDialog onClose={close} />}
          >
            New project
          </ActionButton>
        </>
      }
    >
      <Panel flush>
        <PagedTable
          label="Projects"
          paging={paging}
          columns={columns}
          empty={
            <Empty icon={Folders} title="No project that you can see">
              Create one, or ask an admin of your team's project for the viewer role.
            </Empty>
          }
        />
      </Panel>
    </Page>
  );
}

function NewProjectDialog({ onClose }: { onClose: () => void }) {
  const [projectId, setProjectId] = useState("");
  const [description, setDescription] = useState("");
  const navigate = useNavigate();
  return (
    <ChangeDialog
      title="New project"
      confirm="Create"
      summary={`The project ${projectId} starts with no quota and no roles of its own.`}
      send={(write) => client.createProject({ description: description || undefined }, { ...write, projectId })}
      onDone={({ name }) => void navigate(pathOf(name))}
      onClose={onClose}
    >
      {(errorOf) => (
        <>
          <IdInput noun="project" value={projectId} onChange={setProjectId} errorOf={errorOf} />
          <TextInput
            label="Description"
            value={description}
            onChange={({ currentTarget }) => setDescription(currentTarget.value)}
            error={errorOf("description")}
          />
        </>
      )}
    </ChangeDialog>
  );
}
