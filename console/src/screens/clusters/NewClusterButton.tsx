import { Plus } from "lucide-react";

import { usePermission } from "@/api/permissions";
import { ActionButton } from "@/components/ActionButton";
import { withSearch } from "@/lib/url";

import { parentFor } from "./search";

/** A grant on some labels does not show on a project, so the reason names the way for those who have one. */
export function NewClusterButton({ project }: { project?: string }) {
  const { reason } = usePermission({ permission: "clusters.create", on: parentFor({ project }) });
  return (
    <ActionButton
      variant="filled"
      icon={Plus}
      blocked={reason && `${reason} If you have it only for certain labels, start from a blueprint's page.`}
      to={withSearch("/new-cluster", { project })}
    >
      New cluster
    </ActionButton>
  );
}
