import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useState } from "react";

interface Props extends Omit<TextInputProps, "value" | "onChange" | "label"> {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** SearchInput is a text filter whose value is in the URL. It reports a change when the typing pauses. */
export function SearchInput({ label, value, onChange, ...input }: Props) {
  const [draft, setDraft] = useState<string>();
  const report = useDebouncedCallback((text: string) => onChange(text), 250);
  const [seen, setSeen] = useState(value);
  if (value !== seen) {
    setSeen(value);
    if (!report.isPending()) {
      setDraft(undefined);
    }
  }
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={15} />}
      spellCheck={false}
      maxLength={1000}
      {...input}
      value={draft ?? value}
      onChange={({ currentTarget }) => {
        setDraft(currentTarget.value);
        report(currentTarget.value);
      }}
    />
  );
}
