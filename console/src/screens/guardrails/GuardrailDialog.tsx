import type { Guardrail, GuardrailEnforcement, GuardrailTarget, Stored } from "@fleetgate/client";
import { NativeSelect, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { type ChangeEvent, useState } from "react";
import { useNavigate } from "react-router";

import { ChangeDialog } from "@/change/ChangeDialog";
import { IdInput } from "@/change/CreateDialog";
import type { FieldError } from "@/change/fieldErrors";
import { Plan } from "@/change/Plan";
import type { Write } from "@/change/useChange";
import { Notice } from "@/components/Notice";
import { YamlEditor } from "@/components/Yaml";
import { maskOf } from "@/lib/diff";
import { InputError } from "@/lib/InputError";
import { idOf, pathOf, shortName } from "@/lib/names";
import { count, sentence } from "@/lib/words";

import { createGuardrail, getGuardrail, updateGuardrail } from "./calls";
import { enforcements, subjectOf } from "./rules";

export function NewGuardrailDialog({ parent, onClose }: { parent: string; onClose: () => void }) {
  const [id, setId] = useState("");
  const [draft, setDraft] = useState<Guardrail>({});
  const navigate = useNavigate();
  return (
    <ChangeDialog
      wide
      title={`New guardrail for ${parent ? idOf(parent) : "every project"}`}
      confirm="Create"
      send={(write) => createGuardrail(parent, { expression: "", ...draft }, { ...write, guardrailId: id })}
      renderPlan={(plan) => <Preview plan={plan} />}
      onDone={({ name }) => void navigate(pathOf(name))}
      onClose={onClose}
    >
      {(errorOf) => (
        <>
          <IdInput noun="guardrail" value={id} onChange={setId} errorOf={errorOf} />
          {fields(draft, setDraft, errorOf)}
        </>
      )}
    </ChangeDialog>
  );
}

export function EditGuardrailDialog({ guardrail, onClose }: { guardrail: Stored<Guardrail>; onClose: () => void }) {
  const [original] = useState(guardrail);
  const [draft, setDraft] = useState<Guardrail>(guardrail);
  const { name } = guardrail;
  const send = async (write: Write, { etag }: Guardrail) => {
    const updateMask = maskOf({ ...original }, { ...draft });
    if (!updateMask) {
      throw new InputError("Nothing has changed.");
    }
    return updateGuardrail(name, { ...draft, etag }, { ...write, updateMask });
  };
  return (
    <ChangeDialog
      wide
      title={`Edit ${idOf(name)}`}
      confirm="Save"
      base={{ resource: guardrail, read: () => getGuardrail(name) }}
      send={send}
      renderPlan={(plan) => <Preview plan={plan} base={guardrail} />}
      onClose={onClose}
    >
      {(errorOf) => fields(draft, setDraft, errorOf)}
    </ChangeDialog>
  );
}

/** It is no component, because the dialog must know at once which errors have found their fields. */
function fields(draft: Guardrail, setDraft: (draft: Guardrail) => void, errorOf: FieldError) {
  const { enforcement = "DENY", appliesTo = "CLUSTER" } = draft;
  const text = (field: "description" | "filter" | "message") => ({
    value: draft[field] ?? "",
    error: errorOf(field),
    onChange: ({ currentTarget }: ChangeEvent<HTMLInputElement>) =>
      setDraft({ ...draft, [field]: currentTarget.value || undefined }),
  });
  return (
    <>
      <TextInput label="Description" {...text("description")} />
      <SimpleGrid cols={{ xs: 2 }}>
        <NativeSelect
          label="Applies to"
          description="What the rule is evaluated for."
          data={[
            { value: "CLUSTER", label: "Each cluster" },
            { value: "NODE_POOL", label: "Each node pool" },
          ]}
          value={appliesTo}
          onChange={({ currentTarget }) => setDraft({ ...draft, appliesTo: currentTarget.value as GuardrailTarget })}
        />
        <NativeSelect
          label="Enforcement"
          description={enforcements[enforcement]?.meaning}
          data={Object.keys(enforcements).map((value) => ({ value, label: sentence(value) }))}
          value={enforcement}
          onChange={({ currentTarget }) =>
            setDraft({ ...draft, enforcement: currentTarget.value as GuardrailEnforcement })
          }
        />
      </SimpleGrid>
      <TextInput
        label="Covers"
        description="A filter of clusters, such as labels.env = prod AND kind = GKE. Empty means all."
        spellCheck={false}
        {...text("filter")}
      />
      <YamlEditor
        required
        rows={Math.min(Math.max((draft.expression ?? "").split("\n").length, 3), 14)}
        label="Rule"
        description={`CEL that is true of what is allowed, such as ${appliesTo === "CLUSTER" ? '"team" in cluster.labels' : "maxNodes <= 20"}`}
        value={draft.expression ?? ""}
        onChange={(expression) => setDraft({ ...draft, expression })}
        error={errorOf("expression")}
      />
      <TextInput label="Message" description="Tells someone who breaks it what to do instead." {...text("message")} />
    </>
  );
}

const violatorsShown = 12;

function Preview({ plan, base }: { plan: Guardrail; base?: Guardrail }) {
  const { violators = [], violatorCount = 0 } = plan.status ?? {};
  const names = violators.slice(0, violatorsShown).map((name) => shortName(name));
  return (
    <Stack gap="md">
      {violatorCount === 0 ? (
        <Notice tone="good" title="Nothing that you can see breaks it now" />
      ) : (
        <Notice tone="warn" title={`${count(violatorCount, subjectOf(plan))} would break it`}>
          {names.join(", ")}
          {violatorCount > names.length && ` and ${violatorCount - names.length} more`}. Nothing that runs is changed.
        </Notice>
      )}
      <Plan answer={plan} base={base} />
    </Stack>
  );
}
