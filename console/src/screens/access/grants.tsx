import type { Binding, BindingCondition, Policy } from "@fleetgate/client";

import { Cell } from "@/components/Cell";
import { Value } from "@/components/Changes";
import { Time } from "@/components/Time";

/** One member of one binding. */
export interface Grant {
  member: string;
  role: string;
  condition?: BindingCondition;
}

export const rolePrefix = "roles/fleetgate.";

/** What each role allows, without the prefix of its name. */
export const roles: Record<string, string> = {
  viewer: "Sees clusters, operations and the audit log.",
  planner: "A viewer who can also plan any change, and make none. For checks on pull requests.",
  operator: "A viewer who can also upgrade and resize clusters, and run rollouts.",
  editor: "An operator who can also create, change and delete clusters.",
  admin: "An editor who can also grant roles, and write guardrails and blueprints.",
};

export const roleId = (role: string) => role.replace(rolePrefix, "");

export function grantsOf({ bindings = [] }: Policy): Grant[] {
  return bindings
    .flatMap(({ members = [], role = "", condition }) => members.map((member) => ({ member, role, condition })))
    .toSorted((a, b) => a.member.localeCompare(b.member));
}

export const keyOf = ({ member, role, condition }: Grant) => JSON.stringify([member, role, condition]);

/** The server merges bindings with the same role and condition, so adding one twice is harmless. */
export function add(policy: Policy, { member, role, condition }: Grant): void {
  policy.bindings = [...(policy.bindings ?? []), { role, members: [member], condition }];
}

export function remove(policy: Policy, grant: Grant): void {
  const keeps = ({ role = "", condition }: Binding, member: string) =>
    keyOf({ member, role, condition }) !== keyOf(grant);
  for (const binding of policy.bindings ?? []) {
    binding.members = binding.members?.filter((member) => keeps(binding, member));
  }
}

/** Returns the condition that holds until a time, if one is given, and while an expression does. */
export function conditionOf(end: string | undefined, expression: string): BindingCondition | undefined {
  const until = end && `request.time < timestamp("${end}")`;
  const both = until && expression ? `${until} && (${expression})` : (until ?? expression);
  return both ? { expression: both } : undefined;
}

export function Condition({ condition }: { condition: BindingCondition }) {
  const [, end = ""] = /^request\.time < timestamp\("([^"]+)"\)$/.exec(condition.expression ?? "") ?? [];
  return (
    <Cell note={condition.title}>
      {Date.parse(end) ? (
        <>
          Until <Time value={end} exact />
        </>
      ) : (
        <>
          Where <Value value={condition.expression} />
        </>
      )}
    </Cell>
  );
}
