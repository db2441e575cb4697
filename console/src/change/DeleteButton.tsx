import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";

import { ActionButton } from "@/components/ActionButton";
import { Notice } from "@/components/Notice";
import { collectionOf, describeName, idOf, parentOf } from "@/lib/names";

import { ChangeDialog } from "./ChangeDialog";
import type { Write } from "./useChange";

interface Props<Resource> {
  resource: Resource;
  read: () => Promise<Resource>;
  remove: (options: Write & { etag: string }) => Promise<unknown>;
  blocked?: string | false;
  /** What follows from the delete. */
  children: ReactNode;
}

/** DeleteButton deletes a resource that has no platform, such as a guardrail, and leads to the list of its type. */
export function DeleteButton<Resource extends { name: string; etag: string }>(props: Props<Resource>) {
  const { resource, read, remove, blocked, children } = props;
  const { name } = resource;
  const navigate = useNavigate();
  return (
    <ActionButton
      icon={Trash2}
      need={{ permission: `${collectionOf(name)}.delete`, on: parentOf(name) }}
      blocked={blocked}
      dialog={(close) => (
        <ChangeDialog
          title={`Delete ${describeName(name)}`}
          confirm="Delete"
          destroys={idOf(name)}
          base={{ resource, read }}
          send={(write, { etag }) => remove({ ...write, etag })}
          renderPlan={() => (
            <Notice tone="bad" title="This cannot be undone">
              {children}
            </Notice>
          )}
          onDone={() => void navigate(`/${collectionOf(name)}`)}
          onClose={close}
        />
      )}
    >
      Delete
    </ActionButton>
  );
}
