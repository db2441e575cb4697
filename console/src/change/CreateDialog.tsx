import { TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { YamlEditor } from "@/components/Yaml";
import { type Fields, writable } from "@/lib/diff";
import { parseManifest } from "@/lib/manifest";
import { pathOf } from "@/lib/names";

import { ChangeDialog } from "./ChangeDialog";
import type { FieldError } from "./fieldErrors";
import type { Write } from "./useChange";

interface IdProps {
  /** The type, such as `guardrail`. */
  noun: string;
  value: string;
  onChange: (id: string) => void;
  errorOf: FieldError;
}

/** IdInput asks for the id of a new resource. */
export function IdInput({ noun, value, onChange, errorOf }: IdProps) {
  return (
    <TextInput
      data-autofocus
      required
      label="Id"
      description="Lowercase letters, digits and hyphens. It cannot change."
      autoCapitalize="off"
      spellCheck={false}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
      error={errorOf(`${noun}Id`)}
    />
  );
}

interface Props {
  noun: string;
  title: string;
  /** The manifest that the person starts from. */
  example: string;
  create: (id: string, body: Fields, write: Write) => Promise<{ name: string }>;
  onClose: () => void;
}

/** CreateDialog makes a resource that has no platform from an id and YAML, and leads to its page. */
export function CreateDialog({ noun, title, example, create, onClose }: Props) {
  const [id, setId] = useState("");
  const [text, setText] = useState(example);
  const navigate = useNavigate();
  return (
    <ChangeDialog
      wide
      title={title}
      confirm="Create"
      send={async (write) => create(id, writable(parseManifest(text)), write)}
      onDone={({ name }) => void navigate(pathOf(name))}
      onClose={onClose}
    >
      {(errorOf) => (
        <>
          <IdInput noun={noun} value={id} onChange={setId} errorOf={errorOf} />
          {/* A mistake in the id is shown once, beside the id. */}
          <YamlEditor
            label="Manifest"
            value={text}
            onChange={setText}
            error={errorOf(`${noun}Id`) ? errorOf(noun) : errorOf("")}
          />
        </>
      )}
    </ChangeDialog>
  );
}
