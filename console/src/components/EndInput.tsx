import { NativeSelect } from "@mantine/core";
import { useState } from "react";

const hours = { "1 hour": 1, "4 hours": 4, "1 day": 24, "1 week": 7 * 24, "30 days": 30 * 24, "90 days": 90 * 24 };

interface Props {
  /** When it ends, in RFC 3339, or undefined if it does not. */
  value: string | undefined;
  onChange: (time: string | undefined) => void;
}

/** EndInput asks how long something, such as a grant, is to last from now. */
export function EndInput({ value, onChange }: Props) {
  const [now] = useState(() => Date.now());
  const choices = Object.entries(hours).map(([label, each]) => ({
    label,
    value: new Date(now + each * 3_600_000).toISOString(),
  }));
  // The form is made anew when the person comes back from the review, and the times have then moved on.
  const chosen = value && choices.find((choice) => choice.value >= value)?.value;
  return (
    <NativeSelect
      label="Lasts for"
      data={[{ value: "", label: "No end" }, ...choices]}
      value={chosen ?? ""}
      onChange={({ currentTarget }) => onChange(currentTarget.value || undefined)}
    />
  );
}
