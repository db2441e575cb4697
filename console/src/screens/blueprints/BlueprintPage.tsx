import type { Blueprint, Stored } from "@fleetgate/client";
import { Pencil, Plus } from "lucide-react";
import { useParams } from "react-router";

import { useClusterCounts } from "@/api/counts";
import { useApi } from "@/api/queries";
import { DeleteButton } from "@/change/DeleteButton";
import { EditDialog } from "@/change/EditDialog";
import { ActionButton } from "@/components/ActionButton";
import { Tag } from "@/components/badges";
import { HistoryButton } from "@/components/HistoryButton";
import { Page } from "@/components/Page";
import { Loaded } from "@/components/states";
import { idOf, parentOf } from "@/lib/names";
import { withSearch } from "@/lib/url";
import { count } from "@/lib/words";

import { deleteBlueprint, getBlueprint, updateBlueprint } from "./calls";
import { Revision } from "./Revision";
import { Users } from "./Users";

export default function BlueprintPage() {
  const { project, blueprint: id = "" } = useParams();
  const name = project ? `projects/${project}/blueprints/${id}` : `blueprints/${id}`;
  const query = useApi(["getBlueprint", name], (options) => getBlueprint(name, options), { about: name });
  return (
    <Page
      title={id}
      crumbs={[{ label: "Blueprints", to: "/blueprints" }]}
      badges={<Tag>{project ? `Only in ${project}` : "For every project"}</Tag>}
      description={query.data?.description}
      actions={query.data && <Actions blueprint={query.data} />}
    >
      <Loaded query={query}>
        {(blueprint) => (
          <>
            <Users blueprint={blueprint} />
            <Revision blueprint={blueprint} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ blueprint }: { blueprint: Stored<Blueprint> }) {
  const { name } = blueprint;
  const read = () => getBlueprint(name);
  const users = useClusterCounts("blueprint.name", "blueprint.name:*")(name) ?? 0;
  return (
    <>
      <HistoryButton name={name} />
      <DeleteButton
        resource={blueprint}
        read={read}
        remove={(options) => deleteBlueprint(name, options)}
        blocked={users > 0 && `It is used by ${count(users, "cluster")}.`}
      >
        All of its revisions go with it.
      </DeleteButton>
      <ActionButton
        icon={Pencil}
        need={{ permission: "blueprints.update", on: parentOf(name) }}
        dialog={(close) => (
          <EditDialog
            resource={blueprint}
            read={read}
            update={(body, options) => updateBlueprint(name, body, options)}
            whole={["cluster"]}
            summary="No cluster changes until it is moved to the new revision."
            onClose={close}
          />
        )}
      >
        Edit
      </ActionButton>
      {/* It needs no role: the form previews the cluster, and can check a grant on some labels. */}
      <ActionButton
        variant="filled"
        icon={Plus}
        to={withSearch("/new-cluster", { blueprint: name, project: idOf(parentOf(name)) })}
      >
        Use this blueprint
      </ActionButton>
    </>
  );
}
