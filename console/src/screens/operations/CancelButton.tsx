import type { Operation } from "@fleetgate/client";
import { Stack } from "@mantine/core";
import { CircleStop } from "lucide-react";
import { useState } from "react";

import { client } from "@/api/client";
import { ChangeDialog } from "@/change/ChangeDialog";
import { ActionButton } from "@/components/ActionButton";
import { Notice } from "@/components/Notice";
import { Steps } from "@/components/operations";
import { collectionOf } from "@/lib/names";

/** Cancelling also takes the role that starting took. For an update, only the server knows which that was. */
const actions: Record<string, string> = {
  create: "delete",
  delete: "delete",
  replace: "delete",
  setUpstreamIamPolicy: "administer",
};

export function CancelButton({ operation }: { operation: Operation }) {
  const { done, metadata: { verb = "", target = "", cancelRequested } = {} } = operation;
  const permission = actions[verb] ? `${collectionOf(target)}.${actions[verb]}` : "operations.cancel";
  return (
    <ActionButton
      icon={CircleStop}
      need={{ permission, on: target }}
      blocked={done && "It has finished."}
      dialog={(close) => <CancelDialog operation={operation} onClose={close} />}
    >
      {cancelRequested && !done ? "Stop waiting" : "Cancel operation"}
    </ActionButton>
  );
}

function CancelDialog({ operation, onClose }: { operation: Operation; onClose: () => void }) {
  const { name = "", metadata: { steps, cancelRequested } = {} } = operation;
  const [again] = useState(cancelRequested);
  const send = async ({ reason }: { reason?: string }) => {
    // A second cancel means more than the first, so a retry, or someone else's cancel, must not make this one the second.
    if (again || !(await client.getOperation(name)).metadata?.cancelRequested) {
      await client.cancelOperation(name, { reason });
    }
  };
  return (
    <ChangeDialog
      unplanned
      title={again ? "Stop waiting for the platform" : "Cancel the operation"}
      confirm={again ? "Stop waiting" : "Cancel operation"}
      dismiss="Let it run"
      send={send}
      onClose={onClose}
      summary={
        <Stack gap="md">
          {again ? (
            <Notice tone="warn" title="The running step may still take effect">
              The operation ends now, without learning what the platform makes of it.
            </Notice>
          ) : (
            <Notice title="Nothing is rolled back">
              No further step is sent. One that is running is cancelled if the platform can do that, and otherwise runs
              to its end.
            </Notice>
          )}
          <Steps steps={steps} />
        </Stack>
      }
    />
  );
}
