import { Group } from "@mantine/core";

import { Notice } from "@/components/Notice";
import { ResourceLink } from "@/components/ResourceLink";
import { Time } from "@/components/Time";
import { idOf } from "@/lib/names";
import { sentence } from "@/lib/words";

import { type Member, isPool } from "./member";
import { ReconcileButton } from "./ReconcileButton";

/** Findings shows the conditions of a cluster or pool, and the guardrails that it breaks. */
export function Findings({ member }: { member: Member }) {
  const { state, status: { conditions = [], violations = [] } = {} } = member;
  const where = isPool(member) ? `Pool ${idOf(member.name)}: ` : "";
  return (
    <>
      {conditions.map(({ type, message, startTime }) => (
        <Notice
          key={type}
          tone={state === "FAILED" || state === "MISSING" ? "bad" : "warn"}
          title={
            <>
              {where}
              {sentence(type)}
              {startTime && (
                <>
                  , first seen <Time value={startTime} />
                </>
              )}
            </>
          }
        >
          <Group justify="space-between" gap="xs">
            {message}
            {type === "CreateFailed" && <ReconcileButton member={member} mode="APPLY" label="Try again" />}
            {type === "Missing" && <ReconcileButton member={member} mode="RECREATE" label="Create again" />}
          </Group>
        </Notice>
      ))}
      {violations.map(({ guardrail, message }) => (
        <Notice
          key={guardrail}
          tone="warn"
          title={
            <>
              {where}Breaks the guardrail <ResourceLink name={guardrail} c="inherit" fw="inherit" underline="always" />
            </>
          }
        >
          {message}
        </Notice>
      ))}
    </>
  );
}
