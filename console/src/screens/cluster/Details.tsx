import type { Cluster, Management, Stored } from "@fleetgate/client";
import { Stack } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import { Hourglass, RefreshCw } from "lucide-react";

import { client } from "@/api/client";
import { refresh } from "@/api/queries";
import { ActionButton } from "@/components/ActionButton";
import { Labels } from "@/components/badges";
import { Facts, Panel } from "@/components/Page";
import { ResourceLink } from "@/components/ResourceLink";
import { Time } from "@/components/Time";
import { jsonPath } from "@/lib/diff";
import { platformName } from "@/lib/words";

import { ExpiryDialog } from "./ExpiryDialog";
import { needTo, whyUnchangeable } from "./member";

function describeManagement({ mode, driftPolicy }: Management = {}): string {
  if (mode === "OBSERVE") {
    return "Observed only";
  }
  return `${mode === "PAUSED" ? "Paused" : "Managed"}, drift is ${driftPolicy === "CORRECT" ? "corrected" : "reported"}`;
}

export function Details({ cluster }: { cluster: Stored<Cluster> }) {
  const { name, status = {}, blueprint, labels, expireTime } = cluster;
  // This changes nothing, so it has no plan.
  const readNow = useMutation({
    mutationFn: async () => client.wait(await client.reconcileCluster(name, { mode: "REFRESH" })),
    onSuccess: () => refresh([name]),
    onError: ({ message }) => notifications.show({ color: "red", title: "The platform could not be read", message }),
  });
  return (
    <Panel
      title="Details"
      actions={
        <>
          <ActionButton
            size="xs"
            icon={Hourglass}
            need={needTo("delete", cluster)}
            blocked={whyUnchangeable(cluster)}
            dialog={(close) => <ExpiryDialog cluster={cluster} onClose={close} />}
          >
            {expireTime ? "Extend expiry" : "Set expiry"}
          </ActionButton>
          <ActionButton
            size="xs"
            icon={RefreshCw}
            need={needTo("operate", cluster)}
            loading={readNow.isPending}
            onClick={() => readNow.mutate()}
          >
            Read now
          </ActionButton>
        </>
      }
    >
      <Stack>
        <Facts>
          {{
            Platform: platformName(cluster.kind),
            Version: status.version,
            Nodes: status.nodeCount,
            Location: cluster.location,
            Provider: <ResourceLink name={cluster.provider} />,
            Blueprint: blueprint && (
              <>
                <ResourceLink name={blueprint.name} />, revision {blueprint.revision}
              </>
            ),
            "Overrides of the blueprint": status.overrides?.map(jsonPath).join(", "),
            Management: describeManagement(cluster.management),
            "Deletion protection": cluster.deletionProtection && "On",
            Finalizers: cluster.finalizers?.join(", "),
            Expires: expireTime && <Time value={expireTime} exact />,
            Endpoint: status.endpoint,
            "Id on the platform": cluster.upstreamId,
            Created: <Time value={cluster.createTime} />,
            "Last read": status.observeTime && <Time value={status.observeTime} />,
          }}
        </Facts>
        {labels && <Labels labels={labels} />}
      </Stack>
    </Panel>
  );
}
