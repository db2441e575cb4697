import { Value } from "@/components/Changes";
import { DataTable } from "@/components/DataTable";
import { Panel } from "@/components/Page";
import { jsonPath } from "@/lib/diff";
import { describeName } from "@/lib/names";

import type { Member } from "./member";
import { ReconcileButton } from "./ReconcileButton";

/** DriftPanel shows where the platform differs from the spec, and the two ways to settle that. */
export function DriftPanel({ member }: { member: Member }) {
  const drift = member.status?.drift;
  return (
    drift && (
      <Panel
        flush
        title={`Drift of ${describeName(member.name)}`}
        actions={
          <>
            <ReconcileButton member={member} mode="ACCEPT" label="Keep the platform's values" />
            <ReconcileButton member={member} mode="APPLY" label="Restore the spec" />
          </>
        }
      >
        <DataTable
          label="Drift"
          rows={drift}
          columns={[
            { header: "Field", width: "40%", cell: ({ field }) => <Value value={jsonPath(field)} /> },
            { header: "Spec", width: "30%", cell: ({ want }) => <Value value={want} /> },
            { header: "On the platform", cell: ({ got }) => <Value value={got} /> },
          ]}
        />
      </Panel>
    )
  );
}
