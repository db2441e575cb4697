import type { Cluster, QueryVersionsResponse, Stored } from "@fleetgate/client";
import { NativeSelect, TextInput } from "@mantine/core";
import { useState } from "react";

import { client } from "@/api/client";
import { useApi } from "@/api/queries";
import { ChangeDialog } from "@/change/ChangeDialog";
import { Loading } from "@/components/states";
import { InputError } from "@/lib/InputError";
import { idOf } from "@/lib/names";
import { compareVersions, minorOf } from "@/lib/versions";

import { type Member, baseOf, isPool, update } from "./member";

/** Returns the releases that the member can move to, newest first. A pool cannot pass its cluster. */
function newerReleases(offer: QueryVersionsResponse, member: Member, cluster: Cluster): string[] {
  const channel = offer.channels?.find(
    (each) => each.channel === cluster.status?.observed?.gke?.releaseChannel?.channel,
  );
  const releases = channel?.versions ?? (isPool(member) ? offer.nodePoolVersions : undefined) ?? offer.versions ?? [];
  return releases
    .filter((release) => compareVersions(release, member.status?.version ?? "") > 0)
    .filter((release) => !isPool(member) || compareVersions(release, cluster.status?.version ?? release) <= 0);
}

export function UpgradeDialog({
  member,
  cluster,
  onClose,
}: {
  member: Member;
  cluster: Stored<Cluster>;
  onClose: () => void;
}) {
  const { provider = "", kind = "GKE", location = "" } = cluster;
  const offer = useApi(
    ["queryVersions", provider, kind, location],
    (options) => client.queryVersions(provider, { ...options, kind, location }),
    { live: false },
  );
  const releases = offer.data ? newerReleases(offer.data, member, cluster) : [];
  // A control plane moves one minor version at a time.
  const nextMinor = releases
    .map((release) => minorOf(release))
    .findLast((minor) => minor !== minorOf(member.status?.version));
  const suggested =
    (isPool(member) ? undefined : releases.find((release) => minorOf(release) === nextMinor)) ?? releases[0];
  const [chosen, setChosen] = useState<string>();
  const version = chosen ?? suggested ?? "";

  const now = `It runs ${member.status?.version ?? "an unknown version"}.`;
  return (
    <ChangeDialog
      title={`Upgrade ${idOf(member.name)}`}
      confirm="Upgrade"
      base={baseOf(member)}
      onClose={onClose}
      send={async (write, base) => {
        if (!version.trim()) {
          throw new InputError("Choose a version.");
        }
        return update(base, { version: version.trim() }, { ...write, updateMask: "version" });
      }}
    >
      {(errorOf) => {
        const field = {
          label: "Version",
          value: version,
          error: errorOf("version"),
          onChange: (event: { currentTarget: { value: string } }) => setChosen(event.currentTarget.value),
        };
        if (offer.isPending) {
          return <Loading />;
        }
        if (releases.length > 0) {
          return (
            <NativeSelect
              {...field}
              data={releases}
              description={isPool(member) ? now : `${now} Its pools are upgraded separately, afterwards.`}
            />
          );
        }
        const why = isPool(member) ? "A pool cannot be newer than its cluster." : "The platform lists nothing newer.";
        return (
          <TextInput
            {...field}
            description={`${now} ${offer.error ? `The versions could not be listed: ${offer.error.message}` : why}`}
          />
        );
      }}
    </ChangeDialog>
  );
}
