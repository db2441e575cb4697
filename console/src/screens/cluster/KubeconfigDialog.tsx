import type { Cluster, Stored } from "@fleetgate/client";
import { Button, Checkbox, Group, Modal, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { client } from "@/api/client";
import { usePermission } from "@/api/permissions";
import { Refusal } from "@/change/Refusal";
import { useReturnFocus } from "@/lib/focus";
import { idOf } from "@/lib/names";

import { needTo } from "./member";

function download(file: string, content: string): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
  URL.revokeObjectURL(href);
}

export function KubeconfigDialog({ cluster, onClose }: { cluster: Stored<Cluster>; onClose: () => void }) {
  useReturnFocus();
  const [admin, setAdmin] = useState(false);
  const administer = usePermission(needTo("administer", cluster));
  const file = `${idOf(cluster.name)}.kubeconfig.yaml`;
  const generate = useMutation({
    mutationFn: async () => download(file, (await client.generateKubeconfig(cluster.name, { admin })).kubeconfig ?? ""),
    onSuccess: onClose,
  });
  return (
    <Modal opened onClose={onClose} title={`Kubeconfig of ${idOf(cluster.name)}`} size={520}>
      <Stack>
        <Text>
          {admin
            ? "Whoever has this file can do anything in the cluster."
            : "The file holds no secret: kubectl signs you in with the cloud's own plugin."}{" "}
          The download is noted in the audit log.
        </Text>
        {(cluster.kind === "MAGNUM" || cluster.kind === "AKS") && (
          <Checkbox
            label="Include an administrator's key"
            description={administer.reason ?? "Magnum needs this, and so does AKS without Entra ID."}
            disabled={!administer.allowed}
            checked={admin}
            onChange={(event) => setAdmin(event.currentTarget.checked)}
          />
        )}
        {generate.error && <Refusal error={generate.error} />}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button data-autofocus loading={generate.isPending} onClick={() => generate.mutate()}>
            Download
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
