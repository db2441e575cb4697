import type { Cluster, NodePool, Stored } from "@fleetgate/client";
import { Group } from "@mantine/core";
import { ArrowUpToLine, KeyRound, Pencil, Trash2 } from "lucide-react";
import type { ComponentProps } from "react";

import { EditDialog } from "@/change/EditDialog";
import { ActionButton } from "@/components/ActionButton";
import { idOf } from "@/lib/names";

import { DeleteDialog } from "./DeleteDialog";
import { KubeconfigDialog } from "./KubeconfigDialog";
import { type Member, baseOf, needTo, update, whyUnchangeable } from "./member";
import { ResizeDialog } from "./ResizeDialog";
import { UpgradeDialog } from "./UpgradeDialog";

type Action = ComponentProps<typeof ActionButton>;

const upgrading = (member: Member, cluster: Stored<Cluster>): Action => ({
  need: needTo("operate", member),
  blocked: whyUnchangeable(member),
  dialog: (close) => <UpgradeDialog member={member} cluster={cluster} onClose={close} />,
});

const editing = (member: Member): Action => ({
  need: needTo("update", member),
  dialog: (close) => (
    <EditDialog
      {...baseOf(member)}
      whole={["blueprint"]}
      update={(body, options) => update(member, body, options)}
      onClose={close}
    />
  ),
});

const deleting = (member: Member, pools: Stored<NodePool>[] = []): Action => {
  const guarded = [member, ...pools].find(({ deletionProtection }) => deletionProtection);
  return {
    need: needTo("delete", member),
    blocked: guarded
      ? `${idOf(guarded.name)} has deletionProtection. An admin can lift it with Edit.`
      : member.state === "DELETING" && "It is being deleted.",
    dialog: (close) => <DeleteDialog member={member} pools={pools} onClose={close} />,
  };
};

export function ClusterActions({ cluster, pools }: { cluster: Stored<Cluster>; pools: Stored<NodePool>[] }) {
  return (
    <>
      <ActionButton
        icon={KeyRound}
        need={needTo("connect", cluster)}
        dialog={(close) => <KubeconfigDialog cluster={cluster} onClose={close} />}
      >
        Kubeconfig
      </ActionButton>
      <ActionButton icon={Pencil} {...editing(cluster)}>
        Edit
      </ActionButton>
      <ActionButton icon={Trash2} {...deleting(cluster, pools)}>
        Delete
      </ActionButton>
      <ActionButton icon={ArrowUpToLine} variant="filled" {...upgrading(cluster, cluster)}>
        Upgrade
      </ActionButton>
    </>
  );
}

export function PoolActions({ pool, cluster }: { pool: Stored<NodePool>; cluster: Stored<Cluster> }) {
  const actions: Record<string, Action> = {
    Resize: {
      need: needTo("operate", pool),
      blocked: whyUnchangeable(pool),
      dialog: (close) => <ResizeDialog pool={pool} onClose={close} />,
    },
    Upgrade: upgrading(pool, cluster),
    Edit: editing(pool),
    Delete: deleting(pool),
  };
  return (
    <Group gap={6} justify="flex-end">
      {Object.entries(actions).map(([verb, action]) => (
        <ActionButton key={verb} size="xs" px={10} aria-label={`${verb} ${idOf(pool.name)}`} {...action}>
          {verb}
        </ActionButton>
      ))}
    </Group>
  );
}
