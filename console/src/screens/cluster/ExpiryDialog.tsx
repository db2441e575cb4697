import type { Cluster, Stored } from "@fleetgate/client";
import { Button, Group, Switch, TextInput } from "@mantine/core";
import { useState } from "react";

import { ChangeDialog } from "@/change/ChangeDialog";
import { Notice } from "@/components/Notice";
import { Time } from "@/components/Time";
import { idOf } from "@/lib/names";

import { baseOf, update } from "./member";

const dayMs = 86_400_000;
const extensions = { "A day": 1, "A week": 7, "30 days": 30 };

/** Returns a time as a `datetime-local` input has it. */
function local(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function ExpiryDialog({ cluster, onClose }: { cluster: Stored<Cluster>; onClose: () => void }) {
  const present = cluster.expireTime ? Date.parse(cluster.expireTime) : undefined;
  const later = (days: number) => local(Math.max(present ?? 0, Date.now()) + days * dayMs);
  const [time, setTime] = useState(() => later(7));
  const [never, setNever] = useState(false);
  const expireTime = never ? undefined : (new Date(time).toJSON() ?? undefined);
  const sooner = expireTime !== undefined && Date.parse(expireTime) < (present ?? Infinity);
  const id = idOf(cluster.name);

  return (
    <ChangeDialog
      title={`Expiry of ${id}`}
      confirm="Save"
      base={baseOf(cluster)}
      onClose={onClose}
      destroys={sooner ? id : undefined}
      send={(write, base) => update(base, { expireTime }, { ...write, updateMask: "expireTime" })}
      summary={
        expireTime && (
          <Notice
            tone={sooner ? "bad" : "neutral"}
            title={
              <>
                It will be deleted <Time value={expireTime} />
              </>
            }
          >
            Its pools, and all that runs on them, go with it.
          </Notice>
        )
      }
    >
      {(errorOf) => (
        <>
          <TextInput
            data-autofocus
            type="datetime-local"
            label="Delete the cluster at"
            description="In your time zone"
            max="9999-01-01T00:00"
            required
            withAsterisk={false}
            disabled={never}
            value={time}
            onChange={(event) => setTime(event.currentTarget.value)}
            error={errorOf("expireTime")}
          />
          <Group gap="xs">
            {Object.entries(extensions).map(([label, days]) => (
              <Button key={label} variant="default" size="xs" disabled={never} onClick={() => setTime(later(days))}>
                {label} {present ? "longer" : "from now"}
              </Button>
            ))}
          </Group>
          {present && (
            <Switch label="Never expire" checked={never} onChange={(event) => setNever(event.currentTarget.checked)} />
          )}
        </>
      )}
    </ChangeDialog>
  );
}
