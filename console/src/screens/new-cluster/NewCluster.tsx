import type { Blueprint, Stored } from "@fleetgate/client";
import { SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { Folders } from "lucide-react";

import { useBlueprintChoices, useProjectChoices } from "@/api/choices";
import { PageForm } from "@/change/PageForm";
import { useDraft } from "@/change/useDraft";
import { Notice } from "@/components/Notice";
import { Page, Panel } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { Empty, Loaded } from "@/components/states";
import { idOf, projectOf } from "@/lib/names";
import { useUrlState } from "@/lib/url";

import { BlueprintFields } from "./BlueprintFields";
import { emptyDraft, fromBlueprint, fromManifest } from "./draft";
import { ManifestFields } from "./ManifestFields";
import { Preview } from "./Preview";
import { ReviewButton } from "./ReviewButton";
import { Sources, noBlueprint } from "./Sources";

export default function NewCluster() {
  const projects = useProjectChoices();
  return (
    <Page title="New cluster" crumbs={[{ label: "Clusters", to: "/clusters" }]}>
      <Loaded query={projects}>
        {(all) =>
          all.length > 0 ? (
            <Form projects={all.map(({ name }) => name)} />
          ) : (
            <Panel>
              <Empty icon={Folders} title="You have no project">
                A cluster belongs to a project. Ask an administrator for a role on one.
              </Empty>
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}

function Form({ projects }: { projects: string[] }) {
  const [url, setUrl] = useUrlState("project", "blueprint");
  const [draft, edit] = useDraft("cluster", emptyDraft);

  const asked = url.project ? `projects/${url.project}` : projectOf(url.blueprint);
  const project = projects.find((name) => name === asked || (!asked && projects.length === 1)) ?? "";
  const blueprints = useBlueprintChoices(project);
  const source = blueprints.data && sourceOf(blueprints.data, url.blueprint);
  const blueprint = blueprints.data?.find(({ name }) => name === source);
  const read = () => (blueprint ? fromBlueprint(blueprint, draft) : fromManifest(project, draft));

  return (
    <PageForm
      aside={(report) => (
        <Panel title="Summary">
          <Stack gap="md">
            {blueprint ? (
              <Preview blueprint={blueprint} draft={draft} />
            ) : (
              <Text c="dimmed">
                You see the plan, with any guardrail or quota that is in the way, before anything is created.
              </Text>
            )}
            {source && <ReviewButton project={project} read={read} report={report} />}
          </Stack>
        </Panel>
      )}
    >
      {(errorOf, error) => (
        <>
          <Panel title="Basics">
            <Stack gap="md">
              <SimpleGrid cols={{ base: 1, xs: 2 }}>
                <ProjectSelect
                  label="Project"
                  required
                  none="Choose one"
                  value={idOf(project)}
                  onChange={(id) => setUrl({ project: id }, { replace: true })}
                />
                <TextInput
                  label="Name"
                  required
                  placeholder="Such as web-dev"
                  autoCapitalize="off"
                  autoComplete="off"
                  value={draft.id}
                  error={errorOf("clusterId")}
                  onChange={(event) => edit({ id: event.currentTarget.value })}
                />
              </SimpleGrid>
              <Loaded query={blueprints}>
                {(all) => (
                  <Sources
                    blueprints={all}
                    value={source ?? ""}
                    onChange={(name) => setUrl({ blueprint: name }, { replace: true })}
                  />
                )}
              </Loaded>
              {blueprints.data && !source && (
                <Notice tone="warn">
                  {url.blueprint} does not exist, or does not serve this project. Choose another.
                </Notice>
              )}
            </Stack>
          </Panel>
          {blueprint && <BlueprintFields {...{ project, blueprint, draft, edit, errorOf }} />}
          {source === noBlueprint && (
            <ManifestFields {...{ project, draft, edit, errorOf }} violations={error?.violations} />
          )}
        </>
      )}
    </PageForm>
  );
}

/** Returns the choice that the URL makes, if it is on offer. Without one, it is the first. */
function sourceOf(blueprints: Stored<Blueprint>[], asked: string): string | undefined {
  return [...blueprints.map(({ name }) => name), noBlueprint].find((name) => !asked || name === asked);
}
