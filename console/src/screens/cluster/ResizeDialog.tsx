import type { NodePool, Stored } from "@fleetgate/client";
import { Group, Switch, TextInput } from "@mantine/core";
import { useState } from "react";

import { ChangeDialog } from "@/change/ChangeDialog";
import { idOf } from "@/lib/names";

import { baseOf, update } from "./member";

export function ResizeDialog({ pool, onClose }: { pool: Stored<NodePool>; onClose: () => void }) {
  const size = pool.status?.nodeCount ?? pool.nodeCount ?? 1;
  const [scales, setScales] = useState(Boolean(pool.autoscaling));
  const [counts, setCounts] = useState({
    nodeCount: String(size),
    minNodeCount: String(pool.autoscaling ? (pool.autoscaling.minNodeCount ?? 0) : size),
    maxNodeCount: String(pool.autoscaling?.maxNodeCount ?? size + 1),
  });
  const fields = scales
    ? { autoscaling: { minNodeCount: Number(counts.minNodeCount), maxNodeCount: Number(counts.maxNodeCount) } }
    : { nodeCount: Number(counts.nodeCount) };

  return (
    <ChangeDialog
      title={`Resize ${idOf(pool.name)}`}
      confirm="Resize"
      base={baseOf(pool)}
      onClose={onClose}
      // In the mask and not in the body, autoscaling is turned off.
      send={(write, base) =>
        update(base, fields, {
          ...write,
          updateMask: scales ? "autoscaling" : `nodeCount${"autoscaling" in base ? ",autoscaling" : ""}`,
        })
      }
    >
      {(errorOf) => {
        const input = (field: keyof typeof counts, label: string) => (
          <TextInput
            key={field}
            data-autofocus
            type="number"
            min={0}
            max={100_000}
            required
            withAsterisk={false}
            label={label}
            description="Over all zones"
            error={errorOf(field)}
            value={counts[field]}
            onChange={(event) => setCounts({ ...counts, [field]: event.currentTarget.value })}
          />
        );
        return (
          <>
            <Group grow align="flex-start">
              {scales
                ? [input("minNodeCount", "Fewest nodes"), input("maxNodeCount", "Most nodes")]
                : input("nodeCount", "Nodes")}
            </Group>
            <Switch
              label="Let the platform choose the size"
              checked={scales}
              onChange={(event) => setScales(event.currentTarget.checked)}
            />
          </>
        );
      }}
    </ChangeDialog>
  );
}
