import { TextInput, type TextInputProps } from "@mantine/core";

import { useMatches } from "./matches";

export const codeInput = {
  styles: { input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } },
  spellCheck: false,
  autoCapitalize: "off",
  autoComplete: "off",
};

interface Props extends Omit<TextInputProps, "onChange"> {
  parent: string;
  value: string;
  onChange: (filter: string) => void;
}

/** FilterInput takes a filter of clusters, which the server checks as it is typed. */
export function FilterInput({ parent, value, onChange, error, ...input }: Props) {
  const { mistake } = useMatches(parent, value);
  return (
    <TextInput
      {...codeInput}
      {...input}
      value={value}
      error={mistake ?? error}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}
