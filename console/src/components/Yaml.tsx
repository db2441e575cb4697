import { Code, Textarea, type TextareaProps } from "@mantine/core";

import { toYaml } from "@/lib/manifest";

interface EditorProps extends Omit<TextareaProps, "value" | "onChange"> {
  value: string;
  onChange: (text: string) => void;
}

/** YamlEditor edits text for `parseManifest`. Tab leaves it, as it does any field. */
export function YamlEditor({ value, onChange, ...textarea }: EditorProps) {
  return (
    <Textarea
      rows={Math.min(Math.max(value.split("\n").length + 1, 8), 22)}
      resize="vertical"
      wrap="off"
      spellCheck={false}
      autoCapitalize="off"
      autoCorrect="off"
      styles={{
        input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13, whiteSpace: "pre" },
        error: { whiteSpace: "pre-line" },
      }}
      {...textarea}
      value={value}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

export function YamlView({ value }: { value: unknown }) {
  return (
    <Code block bg="transparent" p={0} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
      {toYaml(value)}
    </Code>
  );
}
