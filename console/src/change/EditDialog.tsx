import { useState } from "react";

import { YamlEditor } from "@/components/Yaml";
import { maskOf, writable } from "@/lib/diff";
import { InputError } from "@/lib/InputError";
import { parseManifest, toYaml } from "@/lib/manifest";
import { idOf } from "@/lib/names";

import { ChangeDialog } from "./ChangeDialog";
import type { Write } from "./useChange";

interface Props<Resource> {
  resource: Resource;
  read: () => Promise<Resource>;
  update: (body: Resource, options: Write & { updateMask: string }) => Promise<unknown>;
  /** Top-level fields that hold free JSON, into which a mask cannot reach. */
  whole?: string[];
  summary?: string;
  onClose: () => void;
}

/** EditDialog edits any resource as YAML. It sends only the fields that the person changed. */
export function EditDialog<Resource extends { name: string; etag: string }>({
  resource,
  read,
  update,
  whole = [],
  summary,
  onClose,
}: Props<Resource>) {
  const [original] = useState(() => writable(resource));
  const [text, setText] = useState(() => toYaml(original));
  const send = async (write: Write, { etag }: Resource) => {
    const edited = writable(parseManifest(text));
    const updateMask = maskOf(original, edited, whole);
    if (!updateMask) {
      throw new InputError("Nothing has changed.");
    }
    return update({ ...edited, etag } as Resource, { ...write, updateMask });
  };
  return (
    <ChangeDialog
      wide
      title={`Edit ${idOf(resource.name)}`}
      confirm="Save"
      summary={summary}
      base={{ resource, read }}
      send={send}
      onClose={onClose}
    >
      {(errorOf) => <YamlEditor data-autofocus label="Manifest" value={text} onChange={setText} error={errorOf("")} />}
    </ChangeDialog>
  );
}
