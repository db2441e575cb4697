import type { Maintenance, Project, Stored } from "@fleetgate/client";
import { Anchor, Group, SimpleGrid } from "@mantine/core";
import { Pencil } from "lucide-react";
import { Link, useParams } from "react-router";

import { client } from "@/api/client";
import { collect, useApi } from "@/api/queries";
import { DeleteButton } from "@/change/DeleteButton";
import { EditDialog } from "@/change/EditDialog";
import { ActionButton } from "@/components/ActionButton";
import { Labels } from "@/components/badges";
import { Faint } from "@/components/Cell";
import { Facts, Page, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { idOf } from "@/lib/names";
import { withSearch } from "@/lib/url";
import { count, sentence } from "@/lib/words";

import { PolicyPanel } from "../access/PolicyPanel";
import { ClusterHealth } from "../clusters/ClusterHealth";
import { QuotaPanel } from "./Quota";

const lists = { operations: "Operations", audit: "Audit log", guardrails: "Guardrails", blueprints: "Blueprints" };

export default function ProjectPage() {
  const { project: id = "" } = useParams();
  const name = `projects/${id}`;
  const query = useApi(["getProject", name], (options) => client.getProject(name, options), { about: name });
  return (
    <Page
      title={id}
      crumbs={[{ label: "Projects", to: "/projects" }]}
      description={query.data?.description}
      actions={query.data && <Actions project={query.data} />}
    >
      <Loaded query={query}>
        {(project) => (
          <>
            <Settings project={project} />
            <SimpleGrid cols={{ md: 2 }}>
              <ClusterHealth within={{ project: id }} />
              <QuotaPanel project={project} />
            </SimpleGrid>
            <PolicyPanel resource={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ project }: { project: Stored<Project> }) {
  const { name, status } = project;
  const read = () => client.getProject(name);
  const clusters = status?.usage?.clusters ?? 0;
  return (
    <>
      <DeleteButton
        resource={project}
        read={read}
        remove={(options) => client.deleteProject(name, options)}
        blocked={clusters > 0 && `It still has ${count(clusters, "cluster")}.`}
      >
        Its roles, guardrails, blueprints, rollouts and webhooks go with it.
      </DeleteButton>
      <ActionButton
        icon={Pencil}
        need={{ permission: "projects.administer", on: name }}
        dialog={(close) => (
          <EditDialog
            resource={project}
            read={read}
            update={(body, options) => client.updateProject(name, body, options)}
            onClose={close}
          />
        )}
      >
        Edit
      </ActionButton>
    </>
  );
}

function Settings({ project: { name, labels, maintenance = {} } }: { project: Stored<Project> }) {
  const { data: providers } = useApi(["listProviders", "all"], (options) => collect(client.allProviders(options)), {
    about: "providers",
  });
  const usable = providers?.filter(({ allowedProjects }) =>
    allowedProjects?.some((each) => each === "*" || each === name),
  );
  return (
    <Panel>
      <Facts>
        {{
          "May use": usable && (
            <Group gap="0 12px">
              {usable.map((provider) => (
                <ResourceLink key={provider.name} name={provider.name} />
              ))}
              {usable.length === 0 && <Faint>None</Faint>}
            </Group>
          ),
          "Rollouts may run": describeWindows(maintenance),
          Freezes: maintenance.freezes?.map(({ startTime, endTime, reason }) => (
            <div key={`${startTime}${endTime}`}>
              <Time value={startTime} exact /> to <Time value={endTime} exact /> <Faint>{reason}</Faint>
            </div>
          )),
          "See its": (
            <Group gap="0 12px">
              {Object.entries(lists).map(([path, label]) => (
                <Anchor key={path} component={Link} to={withSearch(`/${path}`, { project: idOf(name) })} inherit>
                  {label}
                </Anchor>
              ))}
            </Group>
          ),
          Labels: labels && <Labels labels={labels} />,
        }}
      </Facts>
    </Panel>
  );
}

function describeWindows({ windows = [], timeZone = "UTC" }: Maintenance): string {
  const each = windows.map(({ days, start, duration = "" }) => {
    const hours = Math.round(Number.parseFloat(duration) / 36) / 100;
    return `${days?.map((day) => sentence(day).slice(0, 3)).join(", ") ?? "Daily"} from ${start} for ${count(hours, "hour")}`;
  });
  return each.length > 0 ? `${each.join("; ")} (${timeZone})` : "At any time";
}
