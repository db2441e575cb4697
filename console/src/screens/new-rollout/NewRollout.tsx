import type { Rollout } from "@fleetgate/client";
import { Checkbox, SimpleGrid, Stack, Table, Text, TextInput } from "@mantine/core";
import { useLocation, useNavigate } from "react-router";

import { usePermission } from "@/api/permissions";
import { useApi } from "@/api/queries";
import { ChangeDialog } from "@/change/ChangeDialog";
import type { FieldError } from "@/change/fieldErrors";
import { blameTakenId, readRequired } from "@/change/invalid";
import { PageForm, type Report } from "@/change/PageForm";
import { useDraft } from "@/change/useDraft";
import { ActionButton } from "@/components/ActionButton";
import { Page, Panel } from "@/components/Page";
import { ProjectSelect } from "@/components/ProjectSelect";
import { Loaded } from "@/components/states";
import { idOf, pathOf } from "@/lib/names";
import { useUrlState } from "@/lib/url";
import { count } from "@/lib/words";
import { createRollout, getRollout } from "@/screens/rollouts/api";
import { describeChange, total } from "@/screens/rollouts/words";

import { ChangeFields } from "./ChangeFields";
import { type Draft, type DraftProps, draftOf, rolloutOf } from "./draft";
import { FilterInput } from "./FilterInput";
import { Selection } from "./Selection";
import { StageFields } from "./StageFields";

/** NewRollout starts from nothing, from `filter` and `project` in the URL, or as a copy of the rollout `from`. */
export default function NewRollout() {
  const [{ from, filter, project }] = useUrlState("from", "filter", "project");
  const original = useApi(["getRollout", from, "to copy"], (options) => getRollout(from, options), {
    enabled: Boolean(from),
    live: false,
  });
  return (
    <Page
      title="New rollout"
      crumbs={[{ label: "Rollouts", to: "/rollouts" }]}
      description="Creating a rollout only plans it. No cluster changes until you start it."
    >
      {from ? (
        <Loaded query={original}>{(rollout) => <Form key={from} initial={draftOf(rollout)} />}</Loaded>
      ) : (
        <Form initial={{ ...draftOf({ filter }), parent: project && `projects/${project}` }} />
      )}
    </Page>
  );
}

function Form({ initial }: { initial: Draft }) {
  const [draft, edit] = useDraft(`rollout${useLocation().search}`, initial);
  const props = { draft, edit };
  return (
    <PageForm
      aside={(report) => (
        <Selection draft={draft}>
          <ReviewButton draft={draft} report={report} />
        </Selection>
      )}
    >
      {(errorOf) => (
        <>
          <Basics {...props} errorOf={errorOf} />
          <ChangeFields {...props} errorOf={errorOf} />
          <StageFields {...props} errorOf={errorOf} />
        </>
      )}
    </PageForm>
  );
}

function Basics({ draft, edit, errorOf }: DraftProps & { errorOf: FieldError }) {
  const mayIgnore = usePermission({ permission: "rollouts.administer", on: draft.parent });
  return (
    <Panel title="What it covers">
      <Stack gap="md">
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <TextInput
            label="Name"
            required
            placeholder="Such as spring-upgrade"
            autoCapitalize="off"
            autoComplete="off"
            value={draft.id}
            error={errorOf("rolloutId")}
            onChange={(event) => edit({ id: event.currentTarget.value })}
          />
          <ProjectSelect
            label="Project"
            none="All projects"
            value={idOf(draft.parent)}
            onChange={(id) => edit({ parent: id && `projects/${id}` })}
          />
        </SimpleGrid>
        <TextInput
          label="Description"
          value={draft.description}
          error={errorOf("rollout.description")}
          onChange={(event) => edit({ description: event.currentTarget.value })}
        />
        <FilterInput
          label="Cluster filter"
          description="For example: kind = GKE AND labels.env != prod"
          placeholder="All clusters"
          parent={draft.parent}
          value={draft.filter}
          error={errorOf("rollout.filter")}
          onChange={(filter) => edit({ filter })}
        />
        <Checkbox
          label="Ignore maintenance windows and freezes"
          description={mayIgnore.reason}
          disabled={!mayIgnore.allowed && !draft.ignoreMaintenance}
          checked={draft.ignoreMaintenance}
          onChange={(event) => edit({ ignoreMaintenance: event.currentTarget.checked })}
        />
      </Stack>
    </Panel>
  );
}

function ReviewButton({ draft, report }: { draft: Draft; report: Report }) {
  const navigate = useNavigate();
  return (
    <ActionButton
      type="submit"
      variant="filled"
      need={{ permission: "rollouts.create", on: draft.parent }}
      onClick={() => report()}
      dialog={(close) => (
        <ChangeDialog
          title={`Plan ${draft.id.trim()}`}
          confirm="Make the plan"
          send={(write) => {
            const rolloutId = readRequired("rolloutId", draft.id);
            return blameTakenId("rolloutId", createRollout(draft.parent, rolloutOf(draft), { ...write, rolloutId }));
          }}
          renderPlan={(rollout) => <Outline rollout={rollout} />}
          onInvalid={report}
          onDone={({ name }) => void navigate(pathOf(name))}
          onClose={close}
        />
      )}
    >
      Review
    </ActionButton>
  );
}

function Outline({ rollout }: { rollout: Rollout }) {
  return (
    <Stack gap="xs">
      <Text fw={600}>
        {describeChange(rollout)}: {count(total(rollout.status?.counts), "cluster")}
      </Text>
      <Table aria-label="Stages" withTableBorder>
        <Table.Tbody>
          {rollout.status?.stages?.map(({ id, counts }, index) => (
            <Table.Tr key={id}>
              <Table.Td>
                Stage {index + 1}: {id}
              </Table.Td>
              <Table.Td ta="right">{count(total(counts), "cluster")}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Text c="dimmed">
        Next you see what would happen to each cluster. Nothing changes until you start the rollout.
      </Text>
    </Stack>
  );
}
