import { Group, Stack } from "@mantine/core";
import { Lock, UserPlus, Users } from "lucide-react";

import { client } from "@/api/client";
import { usePermission } from "@/api/permissions";
import { useApi } from "@/api/queries";
import { ChangeDialog } from "@/change/ChangeDialog";
import { ActionButton } from "@/components/ActionButton";
import { Tag } from "@/components/badges";
import { Cell } from "@/components/Cell";
import { type Column, DataTable } from "@/components/DataTable";
import { Notice } from "@/components/Notice";
import { Panel } from "@/components/Page";
import { Empty, Loaded } from "@/components/states";
import { describeName } from "@/lib/names";
import { sentence } from "@/lib/words";

import { GrantDialog, memberTypes } from "./GrantDialog";
import { Condition, type Grant, grantsOf, keyOf, remove, roleId } from "./grants";

/** PolicyPanel shows who has a role on a resource, or on `root`, and grants and revokes roles. */
export function PolicyPanel({ resource }: { resource: string }) {
  const mayRead = usePermission({ permission: "policies.get", on: resource });
  const query = useApi(["policy", resource], (options) => client.policy(resource, options), {
    about: resource,
    enabled: mayRead.allowed,
  });
  const need = { permission: "policies.set", on: resource };
  const columns: Column<Grant>[] = [
    { header: "Who", width: "35%", cell: ({ member }) => <Member member={member} /> },
    {
      header: "Role",
      cell: ({ role, condition }) => (
        <Group gap="4px 12px">
          <Tag>{sentence(roleId(role))}</Tag>
          {condition && <Condition condition={condition} />}
        </Group>
      ),
    },
    {
      header: "",
      align: "right",
      cell: (grant) => (
        <ActionButton
          size="xs"
          aria-label={`Revoke ${roleId(grant.role)} from ${grant.member}`}
          need={need}
          dialog={(close) => <RevokeDialog resource={resource} grant={grant} onClose={close} />}
        >
          Revoke
        </ActionButton>
      ),
    },
  ];
  return (
    <Panel
      title="Roles"
      flush
      actions={
        <ActionButton
          size="xs"
          icon={UserPlus}
          need={need}
          dialog={(close) => <GrantDialog resource={resource} onClose={close} />}
        >
          Grant a role
        </ActionButton>
      }
    >
      {mayRead.reason ? (
        <Empty icon={Lock} title="Only admins see who has a role">
          {mayRead.reason}
        </Empty>
      ) : (
        <Loaded query={query}>
          {(policy) => (
            <DataTable
              label="Roles"
              rows={grantsOf(policy)}
              rowKey={keyOf}
              columns={columns}
              empty={
                <Empty icon={Users} title={`Nobody has a role on ${describeName(resource)} itself`}>
                  The server's own admins may do everything
                  {resource !== "root" && ", and roles on the root count here too"}.
                </Empty>
              }
            />
          )}
        </Loaded>
      )}
    </Panel>
  );
}

function Member({ member }: { member: string }) {
  const [type = "", ...name] = member.split(":");
  return name.length > 0 ? <Cell note={memberTypes[type]?.label}>{name.join(":")}</Cell> : memberTypes[type]?.label;
}

function RevokeDialog({ resource, grant, onClose }: { resource: string; grant: Grant; onClose: () => void }) {
  const role = roleId(grant.role);
  return (
    <ChangeDialog
      unplanned
      title="Revoke a role"
      confirm="Revoke"
      send={({ reason }) => client.modifyPolicy(resource, (policy) => remove(policy, grant), { reason })}
      onClose={onClose}
      summary={
        <Stack gap="md">
          <Notice title={`${grant.member} loses the ${role} role on ${describeName(resource)}`}>
            It takes effect within a second. Their other roles stay, and operations that they started run on.
          </Notice>
          {role === "admin" && <Notice tone="warn">If this is what makes you an admin, you cannot undo it.</Notice>}
        </Stack>
      }
    />
  );
}
