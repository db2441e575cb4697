import type { Guardrail, GuardrailExemption, Stored } from "@fleetgate/client";
import { TextInput } from "@mantine/core";
import { useState } from "react";

import { ChangeDialog } from "@/change/ChangeDialog";
import type { Write } from "@/change/useChange";
import { ActionButton } from "@/components/ActionButton";
import { Cell, Faint } from "@/components/Cell";
import { type Column, DataTable } from "@/components/DataTable";
import { EndInput } from "@/components/EndInput";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Time } from "@/components/Time";
import { idOf, parentOf, shortName } from "@/lib/names";

import { getGuardrail, updateGuardrail } from "./calls";

interface Props {
  guardrail: Stored<Guardrail>;
  cluster: string;
  onClose: () => void;
}

/** Returns what a dialog needs to replace a cluster's exemption, or to remove it. */
function exempting({ guardrail, cluster, onClose }: Props, exemption?: GuardrailExemption) {
  const { name } = guardrail;
  return {
    onClose,
    base: { resource: guardrail, read: () => getGuardrail(name) },
    send: (write: Write, { etag, exemptions = [] }: Stored<Guardrail>) => {
      const others = exemptions.filter((each) => each.cluster !== cluster);
      const body = { etag, exemptions: exemption ? [...others, exemption] : others };
      return updateGuardrail(name, body, { ...write, updateMask: "exemptions" });
    },
  };
}

export function ExemptDialog(props: Props) {
  const { guardrail, cluster } = props;
  const [reason, setReason] = useState("");
  const [expireTime, setExpireTime] = useState<string>();
  return (
    <ChangeDialog
      title={`Exempt ${idOf(cluster)}`}
      confirm="Exempt"
      {...exempting(props, { cluster, reason, expireTime })}
      renderPlan={() => (
        <Notice tone="warn" title={`${idOf(guardrail.name)} will not apply to ${shortName(cluster)} or its node pools`}>
          {expireTime ? (
            <>
              Until <Time value={expireTime} exact />.
            </>
          ) : (
            "The exemption has no end."
          )}
        </Notice>
      )}
    >
      {(errorOf) => (
        <>
          <TextInput
            data-autofocus
            required
            label="Why it is exempt"
            description="Everyone who can see the cluster can read this."
            value={reason}
            onChange={({ currentTarget }) => setReason(currentTarget.value)}
            error={errorOf("reason")}
          />
          <EndInput value={expireTime} onChange={setExpireTime} />
        </>
      )}
    </ChangeDialog>
  );
}

export function Exemptions({ guardrail }: { guardrail: Stored<Guardrail> }) {
  const columns: Column<GuardrailExemption>[] = [
    {
      header: "Cluster",
      cell: ({ cluster, reason }) => (
        <Cell note={reason}>
          <ResourceLink name={cluster} />
        </Cell>
      ),
    },
    { header: "Ends", cell: ({ expireTime }) => (expireTime ? <Time value={expireTime} /> : <Faint>Never</Faint>) },
    {
      header: "",
      align: "right",
      cell: ({ cluster = "" }) => (
        <ActionButton
          size="xs"
          aria-label={`End the exemption of ${shortName(cluster)}`}
          need={{ permission: "guardrails.update", on: parentOf(guardrail.name) }}
          dialog={(onClose) => (
            <ChangeDialog
              title={`End the exemption of ${idOf(cluster)}`}
              confirm="End it"
              {...exempting({ guardrail, cluster, onClose })}
              renderPlan={() => (
                <Notice title={`${idOf(guardrail.name)} will apply to ${shortName(cluster)} again`}>
                  The cluster itself does not change.
                </Notice>
              )}
            />
          )}
        >
          End
        </ActionButton>
      ),
    },
  ];
  return (
    guardrail.exemptions && (
      <Panel title="Exemptions" flush>
        <DataTable
          label="Exemptions"
          rows={guardrail.exemptions}
          rowKey={({ cluster = "" }) => cluster}
          columns={columns}
        />
      </Panel>
    )
  );
}
