import { Code, Textarea, type TextareaProps } from "@mantine/core";
import { useState } from "react";

import { toYaml } from "@/lib/manifest";

import classes from "./Yaml.module.css";

interface EditorProps extends Omit<TextareaProps, "value" | "onChange"> {
  value: string;
  onChange: (text: string) => void;
}

/** YamlEditor edits text for `parseManifest`. Tab leaves it, as it does any field. */
export function YamlEditor({ value, onChange, ...textarea }: EditorProps) {
  const [scrolled, setScrolled] = useState(0);
  const lines = value.split("\n");
  return (
    <Textarea
      rows={Math.min(Math.max(lines.length + 1, 8), 22)}
      resize="vertical"
      wrap="off"
      spellCheck={false}
      autoCapitalize="off"
      autoCorrect="off"
      classNames={{ input: classes.input, section: classes.gutter, error: classes.error }}
      leftSectionWidth={44}
      leftSection={
        <div
          aria-hidden
          className={classes.numbers}
          style={{ marginTop: -scrolled }}
          data-numbers={lines.map((_, index) => index + 1).join("\n")}
        />
      }
      onScroll={({ currentTarget }) => setScrolled(currentTarget.scrollTop)}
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
