import type { Cluster, Operation } from "@fleetgate/client";
import { Stack, Text } from "@mantine/core";
import { useRef } from "react";
import { useNavigate } from "react-router";

import { client } from "@/api/client";
import { usePermission } from "@/api/permissions";
import { ChangeDialog } from "@/change/ChangeDialog";
import { blameTakenId } from "@/change/invalid";
import type { Report } from "@/change/PageForm";
import { Plan } from "@/change/Plan";
import type { Write } from "@/change/useChange";
import { ActionButton } from "@/components/ActionButton";
import { Facts } from "@/components/Page";
import { Time } from "@/components/Time";
import { YamlView } from "@/components/Yaml";
import { writable } from "@/lib/diff";
import { idOf, pathOf } from "@/lib/names";
import { platformName } from "@/lib/words";

import type { Request } from "./draft";

interface Props {
  project: string;
  /** Reads the form, and throws if a field is wrong. */
  read: () => Request;
  report: Report;
}

export function ReviewButton({ project, read, report }: Props) {
  const navigate = useNavigate();
  const need = project ? { permission: "clusters.create", on: project } : undefined;
  const { reason } = usePermission(need);
  const planned = useRef<Request>(undefined);
  const send = (write: Write) => {
    // The watch may bring a new revision during the review, and only what was planned may be created.
    if (write.validateOnly || !planned.current) {
      planned.current = read();
    }
    const { id, cluster } = planned.current;
    return blameTakenId("clusterId", client.createCluster(project, cluster, { ...write, clusterId: id }));
  };
  const dialog = (close: () => void) => (
    <ChangeDialog
      title={`Create a cluster in ${idOf(project)}`}
      confirm="Create"
      send={send}
      renderPlan={(plan) => <CreatePlan plan={plan} />}
      onInvalid={report}
      onDone={({ metadata }) => void navigate(pathOf(metadata?.target ?? project))}
      onClose={close}
    />
  );
  return (
    <>
      <ActionButton
        type="submit"
        variant="filled"
        need={need}
        blocked={!project && "Choose a project first."}
        onClick={() => report()}
        dialog={dialog}
      >
        Review
      </ActionButton>
      {/* A grant on some labels does not show on the project. Only a plan can tell, and a refused one is in the audit log. */}
      {reason && (
        <Stack gap="xs">
          <Text c="dimmed" fz={13}>
            {reason} If you have it only for clusters with certain labels, the server can check this one.
          </Text>
          <ActionButton onClick={() => report()} dialog={dialog}>
            Check this cluster
          </ActionButton>
        </Stack>
      )}
    </>
  );
}

function CreatePlan({ plan }: { plan: Operation<Cluster> }) {
  const { name, kind, location, version, expireTime } = plan.response ?? {};
  return (
    <>
      <Facts>
        {{
          Name: idOf(name),
          Platform: `${platformName(kind)}, in ${location}`,
          Version: version ?? "The platform's default",
          Expires: expireTime && <Time value={expireTime} />,
        }}
      </Facts>
      <Plan answer={plan} />
      <details>
        <summary>All of its settings</summary>
        <YamlView value={writable(plan.response ?? {})} />
      </details>
    </>
  );
}
