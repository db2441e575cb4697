import type { NodePool, Stored } from "@fleetgate/client";
import { useState } from "react";

import { client } from "@/api/client";
import { ChangeDialog } from "@/change/ChangeDialog";
import { describeName, idOf, parentOf } from "@/lib/names";
import { count } from "@/lib/words";

import { type Member, baseOf, isPool } from "./member";

export function DeleteDialog({
  member,
  pools,
  onClose,
}: {
  member: Member;
  pools: Stored<NodePool>[];
  onClose: () => void;
}) {
  const { name, management: { mode, deletionPolicy } = {} } = member;
  // A cluster that had no pool when this opened is refused if it has one by the end.
  const [force] = useState(pools.length > 0);
  const what = `${describeName(name)} of ${describeName(parentOf(name))}`;
  const stays = mode === "OBSERVE" || deletionPolicy === "ORPHAN" || deletionPolicy === "UNENROLL";
  const withPools = force
    ? `, with ${count(pools.length, "node pool")}: ${pools.map((pool) => idOf(pool.name)).join(", ")}`
    : "";
  return (
    <ChangeDialog
      title={`Delete ${idOf(name)}`}
      confirm="Delete"
      destroys={idOf(name)}
      base={baseOf(member)}
      onClose={onClose}
      summary={
        stays
          ? `This removes fleetgate's record of ${what}. It keeps running on the platform.`
          : `This deletes ${what}${withPools}.`
      }
      send={(write, { etag }) =>
        isPool(member)
          ? client.deleteNodePool(name, { ...write, etag })
          : client.deleteCluster(name, { ...write, etag, force })
      }
    />
  );
}
