import { NativeSelect, Radio, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";

import { client } from "@/api/client";
import { ChangeDialog } from "@/change/ChangeDialog";
import { EndInput } from "@/components/EndInput";
import { Notice } from "@/components/Notice";
import { describeName } from "@/lib/names";
import { sentence } from "@/lib/words";

import { Condition, add, conditionOf, rolePrefix, roles } from "./grants";

/** The types of member. One without an example has no name. */
export const memberTypes: Record<string, { label: string; example?: string }> = {
  user: { label: "User", example: "dev@example.com" },
  group: { label: "Group", example: "shop-devs" },
  serviceAccount: { label: "Service account", example: "ci" },
  domain: { label: "Everyone in a domain", example: "example.com" },
  allAuthenticatedUsers: { label: "Everyone who can sign in" },
};

export function GrantDialog({ resource, onClose }: { resource: string; onClose: () => void }) {
  const [type, setType] = useState("user");
  const [name, setName] = useState("");
  const [role, setRole] = useState("viewer");
  const [end, setEnd] = useState<string>();
  const [expression, setExpression] = useState("");
  const example = memberTypes[type]?.example;
  // A member that is pasted whole, as policies spell it, keeps its own type.
  const whole = Object.keys(memberTypes).some((each) => name.trim().startsWith(`${each}:`));
  const named = whole ? name.trim() : `${type}:${name.trim()}`;
  const grant = {
    member: example ? named : type,
    role: rolePrefix + role,
    condition: conditionOf(end, expression.trim()),
  };
  return (
    <ChangeDialog
      unplanned
      title="Grant a role"
      confirm="Grant"
      // A grant does not depend on the other bindings, so after a conflict it is made again on the new policy.
      send={({ reason }) => client.modifyPolicy(resource, (policy) => add(policy, grant), { reason })}
      onClose={onClose}
      summary={
        <Notice
          tone={role === "admin" || !example ? "warn" : "neutral"}
          title={`${grant.member} gets the ${role} role on ${describeName(resource)}, and on all under it`}
        >
          {roles[role]}
          {grant.condition && <Condition condition={grant.condition} />}
        </Notice>
      }
    >
      {(errorOf) => (
        <>
          <SimpleGrid cols={{ xs: 2 }}>
            <NativeSelect
              label="To"
              data={Object.entries(memberTypes).map(([value, { label }]) => ({ value, label }))}
              value={type}
              onChange={({ currentTarget }) => setType(currentTarget.value)}
            />
            {example && (
              <TextInput
                data-autofocus
                required
                label="Name"
                placeholder={example}
                autoCapitalize="off"
                spellCheck={false}
                value={name}
                onChange={({ currentTarget }) => setName(currentTarget.value)}
                error={errorOf("members")}
              />
            )}
          </SimpleGrid>
          <Radio.Group label="Role" value={role} onChange={setRole}>
            <Stack gap="xs" mt={6}>
              {Object.entries(roles).map(([id, meaning]) => (
                <Radio key={id} value={id} label={sentence(id)} description={meaning} />
              ))}
            </Stack>
          </Radio.Group>
          <EndInput value={end} onChange={setEnd} />
          <TextInput
            label="Only where"
            description='Optional. A condition in CEL, such as resource.labels.env == "dev"'
            autoCapitalize="off"
            spellCheck={false}
            value={expression}
            onChange={({ currentTarget }) => setExpression(currentTarget.value)}
            error={errorOf("expression")}
          />
        </>
      )}
    </ChangeDialog>
  );
}
