import { type ErrorReason, FleetgateError } from "@fleetgate/client";
import { List } from "@mantine/core";

import { Notice } from "@/components/Notice";
import { idOf } from "@/lib/names";

const titles: Partial<Record<ErrorReason, string>> = {
  GUARDRAIL_VIOLATED: "A guardrail forbids this",
  QUOTA_EXCEEDED: "This would exceed the project's quota",
  FIELD_LOCKED: "The blueprint locks this",
  DELETION_PROTECTED: "It is protected from deletion",
  PERMISSION_DENIED: "You may not do this",
  VERSION_SKEW: "The versions would be too far apart",
};

/** Refusal says why a write was not accepted. */
export function Refusal({ error }: { error: Error }) {
  if (!(error instanceof FleetgateError)) {
    return (
      <Notice tone="bad" title="This cannot be sent">
        {error.message}
      </Notice>
    );
  }
  const title =
    error.status === "UNAVAILABLE"
      ? "There was no answer"
      : (error.reason && titles[error.reason]) || "This was refused";
  return (
    <Notice tone="bad" title={title}>
      {error.brokenGuardrails.length === 0 ? (
        error.message
      ) : (
        <List>
          {error.brokenGuardrails.map(({ guardrail, message }) => (
            <List.Item key={guardrail + message}>
              <b>{idOf(guardrail)}</b>: {message}
            </List.Item>
          ))}
        </List>
      )}
    </Notice>
  );
}
