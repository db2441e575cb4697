import type { Guardrail, Stored } from "@fleetgate/client";
import { Code, Stack } from "@mantine/core";
import { Pencil } from "lucide-react";
import { useParams } from "react-router";

import { useApi } from "@/api/queries";
import { DeleteButton } from "@/change/DeleteButton";
import { ActionButton } from "@/components/ActionButton";
import { Labels } from "@/components/badges";
import { Value } from "@/components/Changes";
import { HistoryButton } from "@/components/HistoryButton";
import { Facts, Page, Panel } from "@/components/Page";
import { Scope } from "@/components/ScopedLists";
import { Loaded } from "@/components/states";
import { Time } from "@/components/Time";
import { parentOf } from "@/lib/names";

import { deleteGuardrail, getGuardrail } from "./calls";
import { Exemptions } from "./Exemptions";
import { EditGuardrailDialog } from "./GuardrailDialog";
import { EnforcementTag, enforcements, subjectOf } from "./rules";
import { Violators } from "./Violators";

export default function GuardrailPage() {
  const { project, guardrail: id = "" } = useParams();
  const name = project ? `projects/${project}/guardrails/${id}` : `guardrails/${id}`;
  const query = useApi(["getGuardrail", name], (options) => getGuardrail(name, options), { about: name });
  return (
    <Page
      title={id}
      crumbs={[{ label: "Guardrails", to: "/guardrails" }]}
      badges={query.data && <EnforcementTag guardrail={query.data} />}
      description={query.data?.description}
      actions={query.data && <Actions guardrail={query.data} />}
    >
      <Loaded query={query}>
        {(guardrail) => (
          <>
            <Rule guardrail={guardrail} />
            <Violators guardrail={guardrail} />
            <Exemptions guardrail={guardrail} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ guardrail }: { guardrail: Stored<Guardrail> }) {
  const { name } = guardrail;
  return (
    <>
      <HistoryButton name={name} />
      <DeleteButton
        resource={guardrail}
        read={() => getGuardrail(name)}
        remove={(options) => deleteGuardrail(name, options)}
      >
        The rule stops being enforced at once, and its exemptions go with it.
      </DeleteButton>
      <ActionButton
        variant="filled"
        icon={Pencil}
        need={{ permission: "guardrails.update", on: parentOf(name) }}
        dialog={(close) => <EditGuardrailDialog guardrail={guardrail} onClose={close} />}
      >
        Edit
      </ActionButton>
    </>
  );
}

function Rule({ guardrail }: { guardrail: Stored<Guardrail> }) {
  const { name, expression, filter, message, labels, enforcement = "DENY" } = guardrail;
  return (
    <Panel title="Rule">
      <Stack gap="md">
        <Code block bg="var(--sunken)" fz={13} p="sm" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
          {expression?.trim()}
        </Code>
        {message && <Facts>{{ "Someone who breaks it is told": message }}</Facts>}
        <Facts>
          {{
            "Applies to": `Each ${subjectOf(guardrail)}`,
            In: <Scope name={name} />,
            Covers: filter ? <Value value={filter} /> : "All clusters",
            Enforcement: enforcements[enforcement]?.meaning,
            Changed: <Time value={guardrail.updateTime} />,
            Labels: labels && <Labels labels={labels} />,
          }}
        </Facts>
      </Stack>
    </Panel>
  );
}
