import type { ReconcileMode } from "@fleetgate/client";

import { ChangeDialog } from "@/change/ChangeDialog";
import { ActionButton } from "@/components/ActionButton";
import { idOf } from "@/lib/names";

import { type Member, baseOf, needTo, reconcile, whyUnchangeable } from "./member";

export function ReconcileButton({ member, mode, label }: { member: Member; mode: ReconcileMode; label: string }) {
  return (
    <ActionButton
      size="xs"
      need={needTo("update", member)}
      blocked={mode !== "ACCEPT" && whyUnchangeable(member)}
      dialog={(close) => (
        <ChangeDialog
          title={`${label}: ${idOf(member.name)}`}
          confirm={label}
          base={baseOf(member)}
          send={(write, base) => reconcile(base, mode, write)}
          onClose={close}
        />
      )}
    >
      {label}
    </ActionButton>
  );
}
